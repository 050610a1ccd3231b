import pytest
from support.dashboard_words import MISSING, words
from support.lab_history import DOTTED, SINCE_2018

from bootmatrix.outputs import phrases

CAPTIONS = {
    "latency": "latency in us, lower is better",
    "throughput": "throughput in msg/s, higher is better",
}


@pytest.mark.parametrize("night", [0, -1])
def test_each_boot_of_each_metric_has_the_value_that_compare_used(visit, nights, analyses, hosts, night):
    page = visit("workload-detail", host=hosts, workload="sockperf", sweep=nights[night].sweep_id)
    assert page.values["caption"] == list(CAPTIONS.values())
    for host in page.values["host"]:
        for metric, caption in CAPTIONS.items():
            bars = page.show("Each boot", host=host, caption=caption).grid("value")
            boots = analyses[night].boots.filter(host=host, metric=metric).select("config", "round", "value")
            expected = {(config, f"round {number}"): value for config, number, value in boots.rows()}
            assert {place: value for place, value in bars.items() if value is not None} == expected


def test_a_failed_boot_leaves_a_gap(visit):
    page = visit("workload-detail", workload="sockperf")
    bars = page.show("Each boot", host=DOTTED, caption=CAPTIONS["latency"]).grid("value")
    assert list(dict.fromkeys(column for _, column in bars)) == ["round 1", "round 2", "round 3"]
    assert [place for place, value in bars.items() if value is None] == [("off", "round 2")]


def test_every_metric_is_compared_in_its_own_unit(visit, analyses, hosts):
    page = visit("workload-detail", host=hosts, workload="sockperf")
    for host in page.values["host"]:
        rows = page.show("$workload against", host=host).rows(
            "metric", "config", "result", "value", "baseline_value"
        )
        assert len(rows) == 4
        assert [row for row in rows if row[2] != MISSING] == sorted(
            (
                one.metric,
                one.config,
                words(one),
                *(phrases.quantity(n, one.unit) for n in (one.value, one.baseline_value)),
            )
            for one in analyses[-1].comparisons
            if (one.host, one.workload) == (host, "sockperf")
        )


def test_an_old_table_with_awkward_names_is_shown(visit):
    page = visit("workload-detail", experiment="from 2018", days=SINCE_2018)
    bars = page.show("Each boot", host="101", caption="time in s, lower is better").grid("value")
    assert bars == {("3.0", "round 1"): 12.5, ("fast|er", "round 1"): 10}
