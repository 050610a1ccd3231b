"""Seeded simulations of machines whose truth is known. `pytest -s` prints the rates."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from support.simulation import Simulation

from bootmatrix.analysis.compare import compare

EFFECTS = {(1, 0): 0.95, (1, 1): 1.3, (1, 2): 0.5}

SWEEPS = {
    "complete": Simulation(),
    "missing boots": Simulation(missing_boots=0.15),
    "missing boots and workloads": Simulation(missing_boots=0.1, missing_workloads=0.1),
    "two configs, three rounds": Simulation(configs=2, rounds=3),
    "six configs": Simulation(configs=6, trials=500, missing_boots=0.1),
    "unpaired": Simulation(interleaved=False, drift=0),
}


def rate(name, outcomes):
    share = np.mean(list(outcomes))
    print(f" {name}: {share:.1%}", end="")
    return share


def coverage(simulation):
    found, truth = compare(simulation.dataset()), simulation.truth

    def covers(one, workloads):
        ratio = np.exp(np.mean([truth[int(one.config[1:]), int(name[1:])] for name in workloads]))
        return one.low <= ratio <= one.high

    means = [one for one in found.geomeans if one.index == "all" and one.low]
    return (
        rate("metrics", (covers(one, [one.workload]) for one in found.comparisons if one.low)),
        rate("geometric means", (covers(one, one.workloads) for one in means)),
    )


def is_different(result):
    return result.verdict in ("faster", "slower")


@pytest.mark.parametrize("name", SWEEPS)
def test_intervals_cover_the_truth(name):
    for share in coverage(replace(SWEEPS[name], ratios=EFFECTS)):
        assert 0.93 <= share <= 0.97


@pytest.mark.parametrize("noisiness", [(4, 1, 1), (3, 3, 1, 1, 1, 1)])
def test_intervals_hold_up_when_some_configs_are_much_noisier(noisiness):
    for share in coverage(Simulation(configs=len(noisiness), noisiness=noisiness, ratios=EFFECTS)):
        assert 0.9 <= share <= 0.97


def test_identical_configs_are_seldom_called_different():
    """The limit is also the nominal level, so it takes many trials to see on which side a rate lies."""
    found = compare(Simulation(trials=10_000, runs=1, missing_boots=0.1).dataset())
    by_config = defaultdict(bool)
    for one in found.comparisons:
        by_config[one.host, one.config] |= is_different(one)
    assert rate("a metric", map(is_different, found.comparisons)) <= 0.05
    assert rate("any metric of a config", by_config.values()) <= 0.05
    assert (
        rate("geometric means", (is_different(one) for one in found.geomeans if one.index == "all")) <= 0.05
    )


@pytest.mark.parametrize(("shared", "own"), [(0.01, 0), (0, 0.01)])
def test_a_loss_of_five_percent_on_one_workload_in_twenty_is_found(shared, own):
    simulation = Simulation(
        trials=600, workloads=20, shared_noise=shared, own_noise=own, ratios={(1, 7): 0.95}
    )
    hit = [
        one for one in compare(simulation.dataset()).comparisons if (one.config, one.workload) == ("c1", "w7")
    ]
    assert rate("found", (one.verdict == "slower" for one in hit)) >= 0.9


def test_the_rounds_that_are_advised_settle_the_result():
    simulation = Simulation(trials=400, workloads=1, ratios={(1, 0): 0.988, (2, 0): 0.988})
    near_the_truth = [
        one.rounds_needed
        for one in compare(simulation.dataset()).comparisons
        if one.rounds_needed and abs(one.ratio - 0.988) < 0.001
    ]
    longer = compare(replace(simulation, rounds=int(np.median(near_the_truth)), seed=2).dataset())
    assert 0.65 <= rate("settled", (one.verdict != "inconclusive" for one in longer.comparisons)) <= 0.9


def test_few_boots_of_a_steady_machine_are_called_outliers():
    found = compare(Simulation().dataset())
    assert (
        rate("series", found.boots.group_by("host", "workload").agg(pl.col("outlier").any())["outlier"])
        <= 0.015
    )
