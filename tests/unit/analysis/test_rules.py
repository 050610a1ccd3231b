import random
from dataclasses import replace

import pytest
from support.simulation import Simulation, boots, dataset

from bootmatrix.analysis.compare import compare
from bootmatrix.analysis.selection import Selection
from bootmatrix.util.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

BASE = [100.31, 100.12, 99.83, 100.04, 99.75]
SAME = [100.22, 100.23, 99.71, 100.15, 99.84]
NOISY = [103.1, 97.2, 101.9, 98.4, 100.6]


def times(factor):
    return [value * factor for value in SAME]


def pair(values, **columns):
    return boots("a", BASE, **columns) + boots("b", values, **columns)


def test_one_boot_a_side_is_inconclusive_however_tight_its_runs():
    found = compare(dataset(boots("a", [[100.0, 100.1, 99.9]]), boots("b", [[101.0, 101.1, 100.9]])))
    for result in (*found.comparisons, *found.geomeans):
        assert result.ratio == pytest.approx(1.01)
        assert (result.low, result.high, result.verdict) == (None, None, "inconclusive")
    assert "one boot on a side" in found.warnings[0]


def test_two_rounds_of_three_runs_keep_all_six_samples():
    found = compare(dataset(boots("a", [[1, 2, 4], [8, 16, 32]]), boots("b", [[2, 4, 8], [3, 9, 27]])))
    assert found.boots.select("runs", "value").rows() == [(3, 2), (3, 16), (3, 4), (3, 9)]


@pytest.mark.parametrize(
    ("values", "verdict"),
    [(times(1.1), "faster"), (times(0.9), "slower"), (times(1.005), "equivalent"), (NOISY, "inconclusive")],
)
def test_the_four_verdicts(values, verdict):
    found = compare(dataset(pair(values)))
    assert found.comparisons[0].verdict == found.geomeans[0].verdict == verdict
    assert (found.comparisons[0].rounds_needed is not None) == (verdict == "inconclusive")


def test_the_margin_decides_what_is_equivalent():
    samples = dataset(pair(times(1.03)))
    assert [compare(samples, margin=m).comparisons[0].verdict for m in (0.01, 0.05)] == [
        "faster",
        "equivalent",
    ]


def test_another_baseline_inverts_the_ratio_and_its_interval():
    samples = dataset(pair(times(1.2)), boots("c", times(0.7)))
    one, other = compare(samples).comparisons[0], compare(samples, "b").comparisons[0]
    assert (other.config, other.verdict) == ("a", "slower")
    assert (other.ratio, other.low, other.high) == pytest.approx((1 / one.ratio, 1 / one.high, 1 / one.low))


def test_all_pairs_agree_with_choosing_each_baseline():
    samples = Simulation(trials=3, missing_boots=0.1, ratios={(1, 0): 1.2}).dataset()
    paired = compare(samples, all_pairs=True).pair_comparisons
    chosen = [one for name in ("c1", "c2") for one in compare(samples, name).comparisons]
    assert len(paired) == len(chosen) == 48

    def by_name(results):
        return {(one.host, one.config, one.baseline, one.workload): one.low for one in results}

    assert by_name(paired) == pytest.approx(by_name(chosen))


def test_the_order_of_rows_changes_nothing():
    samples = Simulation(trials=2, missing_workloads=0.1).dataset()
    order = random.Random(1).sample(range(samples.samples.height), samples.samples.height)
    first, second = (
        {(one.host, one.config, one.workload): one.low for one in compare(source).comparisons}
        for source in (samples, replace(samples, samples=samples.samples[order]))
    )
    assert first == pytest.approx(second)


def test_a_host_gets_the_same_results_alone_as_among_others():
    samples = Simulation(trials=6, missing_boots=0.3, missing_workloads=0.2).dataset()
    together = compare(samples)

    def highs(found):
        of_metrics = {(one.host, one.config, one.workload): one.high for one in found.comparisons}
        return of_metrics | {(one.host, one.config, one.index): one.high for one in found.geomeans}

    for host in together.hosts:
        alone = compare(replace(samples, samples=samples.samples.filter(host=host.name)))
        among = {key: high for key, high in highs(together).items() if key[0] == host.name}
        assert highs(alone) == pytest.approx(among)


def test_other_metrics_do_not_dilute_the_primary_ones():
    modest = [101.9, 102.9, 100.5, 102.6, 100.7]
    others = [pair(NOISY, metric=f"m{number}", primary=False) for number in range(30)]
    primary = compare(dataset(pair(modest), *others)).comparisons[0]
    assert 0.05 / 30 < primary.p_value < 0.05
    assert primary.verdict == "faster"


def test_named_indices_and_the_affected_workloads():
    series = [pair(times(factor), workload=name) for name, factor in {"x": 2, "y": 8, "z": 1}.items()]
    found = compare(dataset(*series, indices={"io": ["x", "z"], "absent": ["q"]}))
    assert [(one.index, one.workloads, round(one.ratio, 2)) for one in found.geomeans] == [
        ("all", ("x", "y", "z"), 2.52),
        ("io", ("x", "z"), 1.41),
        ("affected", ("x", "y"), 4),
    ]


def test_a_control_that_moves_warns_and_stays_out_of_geometric_means():
    found = compare(
        dataset(pair(times(0.5)), pair(times(0.8), workload="control"), indices={"i": ["control"]})
    )
    assert {one.workloads for one in found.geomeans} == {("w",)}
    for result in (*found.comparisons, *found.geomeans):
        assert "the control is 20.0% slower under b" in result.warnings[0]


@pytest.mark.parametrize(("values", "warns"), [(SAME, False), (NOISY, False), ([101], False), ([82], True)])
def test_a_control_warns_only_beyond_noise(values, warns):
    found = compare(dataset(pair(values, workload="control")))
    assert any("the control is" in warning for warning in found.warnings) == warns
    assert not found.geomeans


def test_zero_and_negative_values_get_a_warning():
    found = compare(dataset(pair([[0, 110.2], -1, 110.5, 109.1, 111.3])))
    assert found.comparisons[0].boots == 4
    assert "2 values are zero or negative under b" in found.comparisons[0].warnings[1]


def test_nothing_but_zeros_is_no_crash():
    found = compare(dataset(boots("a", [0, 0]), boots("b", [0, 0])))
    assert not found.comparisons
    assert "has no usable samples" in found.warnings[0]


def test_equal_readings_of_a_coarse_timer_prove_nothing():
    (result,) = compare(dataset(boots("a", [4] * 5), boots("b", [4] * 5))).comparisons
    assert result.verdict == "inconclusive"
    assert "rounded" in result.warnings[0]


@pytest.mark.parametrize(("value", "verdict"), [(200, "faster"), (50, "slower"), (96, "slower")])
def test_readings_that_always_differ_show_a_direction_however_coarse(value, verdict):
    (result,) = compare(dataset(boots("a", [100] * 5), boots("b", [value] * 5))).comparisons
    assert result.verdict == verdict
    assert 1 in (result.low, result.high)


def test_an_outlying_boot_is_named_and_kept():
    found = compare(dataset(pair([*SAME[:2], 70.2, *SAME[3:]]), boots("c", times(1.1))))
    assert found.warnings == ("h: b, round 3 lies far from the other boots in w m; it was kept",)
    assert found.comparisons[0].ratio < 0.95
    assert found.boots.filter("outlier").select("config", "round").rows() == [("b", 3)]


def test_a_boot_with_noisy_runs_is_named():
    runs = [[value * 1.002, value / 1.002] for value in SAME]
    runs[1] = [SAME[1] * 1.3, SAME[1] / 1.3]
    assert "b, round 2 has unusually noisy runs" in compare(dataset(pair(runs))).warnings[0]


def test_what_cannot_be_compared_is_said():
    found = compare(
        dataset(
            *(pair(SAME), boots("a", BASE, workload="only_a"), boots("a", BASE, host="lone")),
            *(boots("b", BASE, host="other"), boots("c", SAME, host="other")),
        )
    )
    assert [one.host for one in found.comparisons] == ["h"]
    assert [warning.split(";")[0].split(",")[0] for warning in found.warnings] == [
        "lone: only a has samples",
        "other: the baseline",
        "h: b lost only_a in 5 of 5 boots",
        "h: b has no usable samples of only_a m",
    ]


def test_a_filter_never_changes_a_result():
    samples = Simulation(trials=2, ratios={(2, 1): 1.03}).dataset()
    found = compare(samples, selection=Selection(["h1"], ["c2"], ["w1"]))
    wanted = [one for one in compare(samples).comparisons if (one.host, one.config) == ("h1", "c2")]
    assert list(found.comparisons) == [wanted[1]]
    assert all(one.workloads == ("w1",) for one in found.geomeans)


def test_an_unknown_name_is_refused_with_the_nearest():
    with pytest.raises(InputError, match=r"no workload 'postmrak'\. Did you mean 'postmark'"):
        compare(dataset(pair(SAME, workload="postmark")), selection=Selection(workloads=["postmrak"]))
