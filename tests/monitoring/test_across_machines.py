import pytest
from support.dashboard_words import MISSING, percent, words
from support.lab_history import DOTTED, SINCE_2018, TWIN

from bootmatrix.outputs import phrases


@pytest.mark.parametrize("subject", ["Geometric mean", "$workload $metric"])
@pytest.mark.parametrize(("workload", "metric"), [("sockperf", "latency"), ("syscall", "context_switch")])
def test_table_bars_and_intervals_are_compares_in_order_of_generation(
    visit, analyses, hosts, subject, workload, metric
):
    page, analysis = visit("across-machines", host=hosts, workload=workload, metric=metric), analyses[-1]
    labels = {
        one.name: f"{one.name} ({one.generation})"
        for one in analysis.hosts
        if one.name in page.values["host"]
    }
    results = [one for one in analysis.geomeans if one.index == "all"]
    if subject != "Geometric mean":
        results = [one for one in analysis.comparisons if one.metric == metric]
    elif TWIN in labels:
        labels[TWIN] += " ‡"
    results = {(labels[one.host], one.config): one for one in results if one.host in labels}
    places = [(label, config) for label in labels.values() for config in ("off", "stuff")]
    texts = {place: words(results[place]) if place in results else MISSING for place in places}

    table = page.show(f"{subject} against")
    assert table.rows("host") == [(label,) for label in labels.values()]
    assert table.grid() == texts

    intervals = page.show(f"{subject}: intervals").rows("machine", "config", "result", "interval")
    assert intervals == [
        (*place, texts[place], phrases.interval(results[place]) if place in results else "")
        for place in places
    ]

    chart = page.show(f"{subject}: sure results")
    sure = {place: percent(one) for place, one in results.items() if one.verdict != "inconclusive"}
    assert sure
    assert {place: bar for place, bar in chart.grid("value").items() if bar is not None} == pytest.approx(
        sure
    )
    assert [chart.grid()[place] for place in sure] == [f"{size:.1f}%" for size in sure.values()]
    drawn = [label for (label,) in chart.rows(next(iter(chart.columns)))]
    assert drawn == [label for label in labels.values() if label in drawn]


def test_an_inconclusive_result_has_no_bar(visit):
    page = visit("across-machines", experiment="from 2018", days=SINCE_2018)
    assert len(page.show("Geometric mean against").grid()) == 2
    assert page.show("Geometric mean: sure results").frames == []


def test_a_guest_is_marked(visit):
    table = visit("across-machines", experiment="one-off (a+b)").show("Geometric mean against")
    assert table.rows("host") == [(f"{DOTTED} (Skylake, guest)",)]
