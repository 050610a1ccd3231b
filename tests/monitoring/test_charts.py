"""The bar charts of results and their intervals, and the colours of all charts."""

import pytest
from support.dashboard_words import is_of_survivors, percent
from support.lab_history import DOTTED, SINCE_2018, SYMBOLS
from support.sweeps import Config, write_sweep

from bootmatrix.analysis.compare import compare
from bootmatrix.experiment.attribution import FACTORS, SHARES


def drawn(chart):
    return {place: bar for place, bar in chart.grid("value").items() if bar is not None}


def machines(analysis):
    return {one.name: f"{one.name} ({one.generation})" for one in analysis.hosts}


def ends(results):
    return {
        (label, name): (ratio - 1) * 100
        for label, one in results.items()
        for name, ratio in (("low", one.low), ("result", one.ratio), ("high", one.high))
        if one.low is not None and not is_of_survivors(one)
    }


@pytest.mark.parametrize("baseline", ["default", "off"])
@pytest.mark.parametrize("name", ["compare-configs", "across-machines", "workload-detail"])
def test_the_first_chart_has_every_host_and_config(visit, nights, name, baseline):
    page = visit(name, baseline=baseline, workload="syscall", sweep=nights[0].sweep_id)
    analysis = compare(nights[0], baseline)
    results = [one for one in analysis.geomeans if one.index == "all"]
    if name == "workload-detail":
        results = [one for one in analysis.comparisons if one.metric == "null_call"]
    labels = machines(analysis)
    sure = {(labels[one.host], one.config): percent(one) for one in results if one.verdict != "inconclusive"}
    assert len(sure) > len(labels)
    assert drawn(page.show(page.model["panels"][0]["title"])) == pytest.approx(sure)


def test_each_host_has_its_workloads_by_config_and_their_intervals(visit, analyses, hosts):
    page = visit("compare-configs", host=hosts)
    for host in page.values["host"]:
        results = {
            (f"{one.workload} · {one.metric}", one.config): one
            for one in analyses[-1].comparisons
            if one.host == host and one.primary
        }
        assert drawn(page.show("Workloads: sure", host=host)) == pytest.approx(
            {place: percent(one) for place, one in results.items() if one.verdict != "inconclusive"}
        )
        for config in ("off", "stuff"):
            of_config = {row: one for (row, name), one in results.items() if name == config}
            chart = page.show("$compared against", host=host, compared=config)
            assert drawn(chart) == pytest.approx(ends(of_config))


@pytest.mark.parametrize("subject", ["Geometric mean", "$workload"])
def test_intervals_across_machines_follow_the_baseline(visit, nights, subject):
    page = visit("across-machines", baseline="off", workload="syscall", sweep=nights[0].sweep_id)
    analysis = compare(nights[0], "off")
    results = [one for one in analysis.geomeans if one.index == "all"]
    if subject == "$workload":
        results = [one for one in analysis.comparisons if one.metric == "null_call"]
    labels = machines(analysis)
    assert page.values["compared"] == ["default", "stuff"]
    chart = page.show(f"$compared against $baseline: {subject}", compared="stuff")
    assert drawn(chart) == pytest.approx(
        ends({labels[one.host]: one for one in results if one.config == "stuff"})
    )
    assert chart.rows("machine") == [(label,) for label in labels.values()]
    _, low, result, high = chart.columns.values()
    assert [one["name"] for one in (low, result, high)] == ["low", "result", "high"]
    assert low["colour"] == high["colour"] != result["colour"]


def test_a_crash_or_a_single_boot_gives_no_interval(visit):
    page = visit("across-machines", host=[DOTTED, SYMBOLS])
    chart = page.show("$compared against $baseline: Geo", compared="off")
    assert chart.rows("machine") == [(f"{SYMBOLS} (Zen)",)]
    page = visit("across-machines", experiment="from 2018", days=SINCE_2018)
    assert page.show("$compared against $baseline: Geo", compared="3.0").frames == []


def test_shipped_names_have_colours_of_their_own_in_both_themes(visit, empty, tmp_path):
    source, push = empty
    configs = {
        "default": Config(),
        "off": Config("off", 2, share={"kind": "total"}),
        "nosmt": Config("a", 0.8),
    }
    configs |= {name: Config(name, 1.2, share=share.model_dump()) for name, share in SHARES.items()}
    push(write_sweep(tmp_path, configs=configs, rounds=3, runs=1).path)
    for theme in ("dark", "light"):
        _, *parts = visit("attribution", source).show("Mean of all", theme).columns.values()
        _, *bars = visit("compare-configs", source).show("Geometric mean:", theme).columns.values()
        boots = visit("trends", source).show("$workload $caption", theme, host="skylake").frames
        # A mitigation that no workload exercised has no bar.
        assert (
            {"meltdown", "ssbd", "retbleed", "return_thunk"}
            < {one["name"] for one in parts}
            <= {*FACTORS, "remainder"}
        )
        assert (len(bars), len(boots)) == (len(configs) - 1, len(configs))
        for fields in (parts, bars, [values for _, values in boots]):
            assert len({one["colour"].lower() for one in fields}) == len(fields)


def test_every_mitigation_has_a_fixed_colour(visit):
    rules = visit("attribution").panel("Mean of all")["fieldConfig"]["overrides"]
    colours = {
        rule["matcher"]["options"]: one["value"]["fixedColor"]
        for rule in rules
        for one in rule["properties"]
        if one["id"] == "color"
    }
    assert set(colours) == {*FACTORS, "remainder"}
    assert len(set(colours.values())) == len(colours)
