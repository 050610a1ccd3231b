"""Extended sweeps: which parts are further looks, and that the time between parts is no effect."""

import math
from dataclasses import replace

import polars as pl
import pytest
from scipy import stats
from support.simulation import Simulation, boots, dataset, extended

from bootmatrix.analysis.compare import compare

BASE = [100, 102, 99, 101, 100, 103]
OTHER = [103, 104, 103, 103, 104, 105]
LATE = [None] * 3


def confidences(source, **options):
    analysis = compare(source, **options)
    results = (*analysis.comparisons, *analysis.pair_comparisons)
    return {(one.config, one.baseline): round(one.confidence, 4) for one in results}


def test_a_further_look_is_the_paired_t_test_at_one_percent_and_says_so():
    analysis = compare(extended(dataset(boots("a", BASE), boots("b", OTHER)), [3]))
    expected = stats.ttest_rel([*map(math.log, OTHER)], [*map(math.log, BASE)]).confidence_interval(0.99)
    for one in (analysis.comparisons[0], analysis.geomeans[0]):
        assert (math.log(one.low), math.log(one.high)) == pytest.approx(expected)
        assert "b has 99% intervals" in one.warnings[0]


@pytest.mark.parametrize(
    ("after", "confidence"), [([], 0.95), ([1], 0.95), ([2], 0.99), ([1, 2], 0.99), ([2, 3, 4], 0.9983)]
)
def test_only_a_part_that_follows_a_possible_verdict_is_a_further_look(after, confidence):
    source = extended(dataset(boots("a", BASE), boots("b", OTHER)), after)
    assert confidences(source) == {("b", "a"): confidence}


def test_a_retry_that_fails_again_is_no_look():
    source = dataset(boots("a", BASE), boots("b", [*OTHER[:3], None, *OTHER[4:]]))
    assert confidences(extended(source, [3, 4])) == {("b", "a"): 0.99}


def test_a_new_config_leaves_the_others_their_level():
    source = extended(dataset(boots("a", BASE), boots("b", OTHER[:3]), boots("c", LATE + OTHER[3:])), [3])
    found = confidences(source, all_pairs=True)
    assert [found[pair] for pair in (("b", "a"), ("c", "a"), ("c", "b"))] == [0.95, 0.99, 0.99]


def figures(analysis):
    results = (*analysis.comparisons, *analysis.geomeans, *analysis.pair_comparisons, *analysis.pair_geomeans)
    return [number for one in results for number in (one.ratio, one.low, one.high, one.boots)]


def with_a_late_config(**changes):
    model = Simulation(**{"trials": 30, "rounds": 10, "drift": 0, "ratios": {(2, 0): 1.1}} | changes)
    source, is_late = model.dataset(), pl.col("round") > 5
    kept = (pl.col("config") == "c0") | (is_late == (pl.col("config") == "c2"))
    return replace(source, samples=source.samples.filter(kept))


@pytest.mark.parametrize(
    "changes", [{}, {"interleaved": False}, {"missing_boots": 0.3}, {"noisiness": (1, 1, 10)}]
)
def test_the_time_between_the_parts_moves_no_figure(changes):
    steady, drifted = (
        compare(extended(with_a_late_config(**changes), [5], drift), all_pairs=True) for drift in (1, 1.5)
    )
    assert figures(drifted) == pytest.approx(figures(steady))
    assert len(steady.comparisons) > 200


def test_a_charts_boots_are_set_against_the_baseline_of_their_own_part():
    dots = compare(extended(with_a_late_config(ratios={}), [5], drift=1.5)).boots
    assert 0.95 < dots["ratio"].min() < dots["ratio"].max() < 1.05


@pytest.mark.parametrize("changes", [{}, {"interleaved": False}, {"noisiness": (1, 1, 5)}])
def test_the_intervals_of_a_late_config_hold(changes):
    source = extended(with_a_late_config(trials=400, ratios={}, runs=1, **changes), [5], drift=1.5)
    analysis = compare(source, all_pairs=True)
    for against in ("c0", "c1") if changes.get("interleaved", True) else ("c0",):
        results = [
            one
            for one in (*analysis.comparisons, *analysis.pair_comparisons, *analysis.geomeans)
            if (one.config, one.baseline) == ("c2", against)
        ]
        assert sum(one.low <= 1 <= one.high for one in results) / len(results) >= 0.97
