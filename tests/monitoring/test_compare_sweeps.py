import pytest
from support.dashboard_words import MISSING, is_of_survivors, percent
from support.lab_history import DOTTED, GONE_ONE_NIGHT, NEW_AND_BROKEN, QUOTED, SYMBOLS, TWIN
from support.sweeps import HOME_CMDLINE

from bootmatrix.analysis.diff import diff

FIRST, LATER = 0, 8
"""The kernel changes between these nights, and nothing fails in either."""


@pytest.fixture
def page(visit, nights):
    return visit(
        "compare-sweeps", older=nights[FIRST].sweep_id, sweep=nights[LATER].sweep_id, workload="sockperf"
    )


@pytest.fixture(scope="module")
def differences(nights):
    return diff(nights[FIRST], nights[LATER]).differences


def means(analysis):
    return {(one.host, one.config): one for one in analysis.geomeans if one.index == "all"}


def test_it_opens_on_the_two_newest_sweeps(visit, nights):
    assert visit("compare-sweeps").options["older"] == [night.sweep_id for night in nights[-2::-1]]
    assert visit("compare-sweeps", sweep=nights[0].sweep_id).options["older"] == []


def test_the_chart_has_both_sweeps_of_each_host(page, analyses):
    assert page.show("$compared: sure", compared="off").grid("value") == pytest.approx(
        {
            (host, side): percent(one)
            for side, night in (("older", FIRST), ("newer", LATER))
            for (host, config), one in means(analyses[night]).items()
            if config == "off"
        }
    )


def test_the_means_are_compares(page, analyses):
    older, newer = means(analyses[FIRST]), means(analyses[LATER])
    rows = page.show("Geometric means").rows("host", "config", "older", "newer", "newer verdict", "change")
    assert sorted(rows) == sorted(
        (
            *key,
            f"{percent(older[key]):.1f}%",
            f"{percent(one):.1f}%",
            one.verdict,
            f"{one.ratio / older[key].ratio - 1:.1%}",
        )
        for key, one in newer.items()
    )


@pytest.mark.parametrize("host", [QUOTED, DOTTED, SYMBOLS])
def test_the_change_in_a_cost_is_that_of_diff(page, differences, host):
    rows = page.show("Workloads", host=host).rows("config", "workload", "metric", "change", part="value")
    changes = {row[:3]: row[3] for row in rows}
    assert changes == pytest.approx(
        {
            (one.config, one.workload, one.metric): one.ratio - 1
            for one in differences
            if (one.host, one.kind, one.primary) == (host, "cost", True)
        }
    )
    assert changes["off", "postmark", "transactions"] == pytest.approx(1.2 / 1.5 - 1, abs=0.03)


def test_the_values_are_those_of_diff(page, differences):
    rows = page.show("Values", host=DOTTED).rows("metric", "config", "older", "newer", "change", part="value")
    assert {(caption.split()[0], config): figures for caption, config, *figures in rows} == {
        (one.metric, one.config): pytest.approx(
            [one.baseline_value, one.value, one.value / one.baseline_value - 1]
        )
        for one in differences
        if (one.host, one.kind, one.workload) == (DOTTED, "value", "sockperf")
    }


def test_the_states_stand_side_by_side(page):
    columns = (
        "config",
        "older kernel",
        "newer kernel",
        "older microcode",
        "newer microcode",
        "newer cmdline",
    )
    assert page.show("Observed", host=DOTTED).rows(*columns)[1] == (
        *("off", "6.12.48+deb13-amd64", "6.13.1", "0xf0", "0xf4"),
        f"{HOME_CMDLINE} mitigations=off",
    )


def test_what_one_sweep_lacks_or_only_survivors_gave_has_no_change(visit, analyses):
    page = visit("compare-sweeps")
    rows = {
        row[:2]: row[2:]
        for row in page.show("Geometric means").rows("host", "config", "older", "newer", "change")
    }
    assert is_of_survivors(means(analyses[-1])[DOTTED, "off"])
    assert rows[DOTTED, "off"][1:] == rows[QUOTED, "stuff"][1:] == (MISSING, MISSING)
    assert rows[SYMBOLS, "off"][::2] == (MISSING, MISSING)
    assert MISSING not in rows[TWIN, "stuff"]
    assert not {GONE_ONE_NIGHT, NEW_AND_BROKEN} & {host for host, _ in rows}


def test_a_sweep_without_an_older_one_shows_no_change(visit):
    page = visit("compare-sweeps", experiment="one-off (a+b)")
    columns = page.show("Geometric means").columns
    assert list(columns) == ["host", "config", "workloads", "newer", "newer verdict"]
