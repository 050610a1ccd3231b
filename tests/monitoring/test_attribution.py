import pytest
from support.attributed import write_attributed
from support.dashboard_words import MISSING
from support.sweeps import Config, write_sweep

from bootmatrix.analysis.compare import compare
from bootmatrix.results.sources import load_sources

HASWELL, SKYLAKE, ZEN = HOSTS = ["haswell.lab", "skylake's", "zen (b/2)|[x]+"]
FAULTS = {(HASWELL, "no-buffers", number): "rejected" for number in range(1, 6)}


@pytest.fixture(scope="module")
def pushed(empty_for_module, tmp_path_factory):
    """The data source, and the splits that it should hold."""
    (source, push), results = empty_for_module, tmp_path_factory.mktemp("attributed")
    sweep = write_attributed(results, hosts=HOSTS[::-1], faults=FAULTS, indices={"io": ["postmark"]}).path
    push(sweep)
    return source, compare(load_sources([sweep])).splits


def test_the_stacks_are_compares_in_order_of_generation(visit, pushed):
    source, splits = pushed
    for hosts in (None, [ZEN], [HASWELL, ZEN]):
        page = visit("attribution", source, host=hosts, workload="postmark")
        for title, subject in (("Mean of all", ("", "all")), ("$workload", ("postmark", ""))):
            shown = [one for one in splits if (one.workload, one.index) == subject]
            labels = {
                f"{one.host.name} ({one.host.generation}): total {one.total.cost:.1%}"
                + ", incomplete" * (one.host.name == HASWELL): one
                for one in shown
                if one.host.name in (hosts or HOSTS)
            }
            chart = page.show(title)
            assert page.panel(title)["options"]["stacking"] == "normal"
            assert chart.rows(next(iter(chart.columns))) == [(label,) for label in labels]
            expected = {
                (label, cost.factor or "remainder"): cost.cost * 100
                for label, split in labels.items()
                for cost in split.stacked
                if not cost.missing
            }
            drawn = {place: bar for place, bar in chart.grid("value").items() if bar is not None}
            assert drawn == pytest.approx(expected)
            assert [chart.grid()[place] for place in expected] == [f"{x:.1f}%" for x in expected.values()]
            assert chart.columns["remainder"]["colour"] == "#c7ccd4"


def test_each_host_lists_its_intervals_alternatives_and_gaps(visit, pushed):
    source, splits = pushed
    page = visit("attribution", source)
    tables = {host: page.show("Costs, intervals", host=host) for host in HOSTS}
    for host, table in tables.items():
        assert table.rows("cost", "interval") == [
            (MISSING, "") if one.missing else (f"{one.cost:.1%}", f"{one.low:z.1%} to {one.high:z.1%}")
            for split in splits
            if split.host.name == host
            for one in split.costs
        ]
    retbleed, stuff = tables[SKYLAKE].rows("workload", "mitigation", "note")[3:5]
    assert (retbleed[:2], stuff[1]) == (("syscall null_call", "retbleed"), "retbleed as stuff")
    assert "also changes spectre_v2" in retbleed[2]
    assert ("buffers", "no-buffers has 5 boots rejected") in tables[HASWELL].rows("mitigation", "note")


def test_each_host_has_a_chart_of_intervals_with_the_dearest_mitigation_first(visit, pushed):
    source, splits = pushed
    page = visit("attribution", source, workload="postmark")
    for title, subject in (
        ("Intervals in the mean", ("", "all")),
        ("Intervals in $workload", ("postmark", "")),
    ):
        for split in (one for one in splits if (one.workload, one.index) == subject):
            parts = [one for one in split.costs if one.kind == "part" and not one.missing]
            rows = page.show(title, host=split.host.name).rows("factor", "low", "cost", "high", part="value")
            assert rows == [
                (one.factor, *(pytest.approx(share * 100) for share in (one.low, one.cost, one.high)))
                for one in sorted(parts, key=lambda one: -one.cost)
            ]


def test_the_measurement_holds_every_figure(pushed):
    source, splits = pushed
    [series] = source.series('SELECT * FROM "attribution"')
    rows = [dict(zip(series["columns"], values, strict=True)) for values in series["values"]]
    keys = (
        "host",
        "baseline",
        "workload",
        "index",
        "kind",
        "factor",
        "config",
        "cost",
        "low",
        "high",
        "missing",
    )
    assert {tuple(row[key] or None for key in keys) for row in rows} == {
        tuple(
            value or None
            for value in (
                *(split.host.name, "default", split.workload, split.index),
                *(one.kind, one.factor, one.config, one.cost, one.low, one.high, one.missing),
            )
        )
        for split in splits
        for one in split.costs
    }


def test_an_ordinary_sweep_has_empty_panels(visit):
    page = visit("attribution")
    assert page.show("Mean of all").frames == []
    assert page.show("Costs, intervals", host=page.values["host"][0]).frames == []


def test_what_no_workload_exercised_is_not_shown_as_free(visit, empty, tmp_path):
    source, push = empty

    def switch(cmdline, speed, kind, factor):
        return Config(cmdline, speed, share={"kind": kind, "factor": factor, "vulnerabilities": []})

    configs = {
        "default": Config(),
        "off": switch("mitigations=off", 1.5, "total", ""),
        "no-pti": switch("pti=off", 1.4, "part", "pti"),
        "no-vmscape": switch("vmscape=off", 1, "part", "vmscape"),
    }
    push(write_sweep(tmp_path, configs=configs).path)
    page = visit("attribution", source)
    figures = page.show("Costs, intervals", host="skylake").rows("mitigation", "cost", "interval")
    assert {row[1:] for row in figures if row[0] == "vmscape"} == {("not exercised", "")}
    assert {bar for _, bar in page.show("Mean of all").grid()} == {"pti", "remainder"}
    [series] = source.series("""SELECT "exercised", "cost" FROM "attribution" WHERE "factor" = 'vmscape'""")
    assert {tuple(values[1:]) for values in series["values"]} == {(False, None)}
