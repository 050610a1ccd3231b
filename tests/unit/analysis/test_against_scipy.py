"""Small cases, worked out a second time with scipy and numpy alone."""

import numpy as np
import pytest
from scipy import stats
from support.simulation import Simulation, boots, dataset

from bootmatrix.analysis.compare import compare

A = [100.3, 104.1, 97.2, 101.9, 108.4]
B = [111.2, 113.4, 108.1, 110.7, 120.9]
C = [95.1, 100.2, 91.3, 97.6, 102.2]


def numbers(result):
    return result.ratio, result.low, result.high, result.p_value


def from_t_test(test):
    low, high = test.confidence_interval()
    return pytest.approx((*np.exp([(low + high) / 2, low, high]), test.pvalue), rel=1e-8)


def from_least_squares(columns, config):
    """Rounds and configs as dummy variables, against the first config."""
    logs = np.log(np.array(columns, dtype=float))
    which, number = np.nonzero(~np.isnan(logs))
    design = np.hstack([np.eye(len(logs))[which][:, 1:], np.eye(logs.shape[1])[number]])
    effects, squares, rank, _ = np.linalg.lstsq(design, logs[which, number])
    df, effect = len(which) - rank, effects[config - 1]
    error = np.sqrt(squares[0] / df * np.linalg.inv(design.T @ design)[config - 1, config - 1])
    ends = stats.t.interval(0.95, df, effect, error)
    return pytest.approx((*np.exp([effect, *ends]), 2 * stats.t.sf(abs(effect) / error, df)), rel=1e-8)


def test_two_configs_are_a_paired_t_test_on_logs():
    (result,) = compare(dataset(boots("a", A), boots("b", B))).comparisons
    assert numbers(result) == from_t_test(stats.ttest_rel(np.log(B), np.log(A)))
    assert (result.verdict, result.paired) == ("faster", True)
    assert (result.value, result.baseline_value) == pytest.approx((stats.gmean(B), stats.gmean(A)))


def test_a_longer_time_is_slower():
    (result,) = compare(dataset(boots("a", A, better="lower"), boots("b", B, better="lower"))).comparisons
    assert numbers(result) == from_t_test(stats.ttest_rel(np.log(A), np.log(B)))
    assert result.verdict == "slower"
    assert result.value == pytest.approx(stats.gmean(B))


def test_a_boot_counts_once_however_many_runs_it_has():
    runs = [[value * 1.02, value / 1.02] * (number + 1) for number, value in enumerate(B)]
    (result,) = compare(dataset(boots("a", A), boots("b", runs))).comparisons
    assert numbers(result) == from_t_test(stats.ttest_rel(np.log(B), np.log(A)))


@pytest.mark.parametrize("columns", [(A, B, C), (A, [None, *B[1:]], [*C[:3], None, C[4]])])
def test_more_configs_pool_their_noise_with_rounds_as_blocks(columns):
    found = compare(dataset(*(boots(name, values) for name, values in zip("abc", columns, strict=True))))
    assert [numbers(one) for one in found.comparisons] == [from_least_squares(columns, at) for at in (1, 2)]


def test_a_clearly_noisier_config_is_not_pooled():
    wild = [60.5, 171.2, 88.3, 140.1, 75.9]
    steady, noisy = compare(dataset(boots("a", A), boots("b", B), boots("c", wild))).comparisons
    assert numbers(steady) == from_t_test(stats.ttest_rel(np.log(B), np.log(A)))
    assert numbers(noisy) == from_t_test(stats.ttest_rel(np.log(wild), np.log(A)))


def test_configs_that_were_not_interleaved_get_welchs_test_and_a_mark():
    (result,) = compare(dataset(boots("a", A), boots("b", B[:4], group="later"))).comparisons
    assert numbers(result) == from_t_test(stats.ttest_ind(np.log(B[:4]), np.log(A), equal_var=False))
    assert not result.paired
    assert "unpaired" in result.warnings[0]


def test_a_geometric_mean_is_formed_inside_each_round_from_primary_metrics():
    other_a, other_b = [50.2, 51.9, 49.3, 50.1, 54.8], [47.7, 50.6, 46.2, 49.0, 51.1]
    time = {"workload": "time", "better": "lower"}
    found = compare(
        dataset(
            *(boots("a", A), boots("b", B), boots("a", other_a, **time), boots("b", other_b, **time)),
            *(boots("a", A, metric="tail", primary=False), boots("b", C, metric="tail", primary=False)),
            boots("a", C, workload="only_a"),
        )
    )
    speed_a, speed_b = (np.log(A) - np.log(other_a)) / 2, (np.log(B) - np.log(other_b)) / 2
    assert numbers(found.geomeans[0]) == from_t_test(stats.ttest_rel(speed_b, speed_a))
    assert found.geomeans[0].workloads == ("w", "time")


def test_discoveries_are_those_of_benjamini_and_hochberg():
    ratios = {(1, number): 1 + number / 300 for number in range(12)}
    found = compare(Simulation(trials=30, configs=2, workloads=12, ratios=ratios).dataset(), margin=0)
    p_values = np.reshape([one.p_value for one in found.comparisons], (30, 12))
    different = np.reshape([one.verdict != "inconclusive" for one in found.comparisons], (30, 12))
    assert (different == (stats.false_discovery_control(p_values, axis=1) < 0.05)).all()
    assert 0 < different.sum() < (p_values < 0.05).sum()


def test_the_detectable_change_is_found_four_times_in_five():
    (result,) = compare(dataset(boots("a", A), boots("b", [101.9, 103.0, 98.8, 100.1, 109.3]))).comparisons
    critical = stats.t.ppf(0.975, 4)
    error = np.log(result.high / result.ratio) / critical
    assert stats.nct.sf(critical, 4, np.log1p(result.detectable) / error) == pytest.approx(0.8, abs=0.02)
