"""Seeded simulations of machines whose truth is known. `pytest -s` prints the rates."""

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
        assert 0.93 <= share <= 0.985


@pytest.mark.parametrize(
    ("noisiness", "rounds"),
    [
        ((4, 1, 1), 5),
        ((3, 3, 1, 1, 1, 1), 5),
        ((4, *[1] * 5), 3),
        ((4, *[1] * 7), 2),
        ((10, 1, 1), 2),
        ((1, 1, 1, 10), 3),
    ],
)
def test_intervals_hold_up_when_some_configs_are_much_noisier(noisiness, rounds):
    simulation = Simulation(configs=len(noisiness), rounds=rounds, noisiness=noisiness, ratios=EFFECTS)
    assert min(coverage(simulation)) >= 0.91


ALIKE = {
    "two configs": Simulation(configs=2, shared_noise=0, own_noise=0.01),
    "three configs, missing boots": Simulation(missing_boots=0.1),
    "eight configs": Simulation(configs=8, shared_noise=0, own_noise=0.01),
    "noisy baseline": Simulation(configs=6, rounds=3, noisiness=(4, *[1] * 5)),
    "two-speed boots": Simulation(configs=4, shared_noise=0.003, slow_boots=0.2),
    "coarse clock": Simulation(configs=4, drift=0, tick=0.04),
    "coarse clock, three rounds": Simulation(configs=2, rounds=3, drift=0, shared_noise=0, tick=0.02),
}


@pytest.mark.parametrize("name", ALIKE)
def test_few_hosts_get_a_false_verdict_on_identical_configs(name):
    """The limit leaves two standard errors above the nominal 5%."""
    simulation = replace(ALIKE[name], trials=2000, runs=1)
    found = compare(simulation.dataset())
    means = [one for one in found.geomeans if one.index == "all"]
    for kind, results in (("metrics", found.comparisons), ("geometric means", means)):
        wrong = {one.host for one in results if is_different(one)}
        assert rate(kind, (host.name in wrong for host in found.hosts)) <= 0.06


@pytest.mark.parametrize("tick", [0.01, 0.04, 0.1])
@pytest.mark.parametrize(("noise", "runs"), [(0.002, 1), (0.002, 3), (0.008, 1)])
def test_a_coarse_clock_does_not_hide_a_loss(tick, noise, runs):
    """w0 is a rate that was worked out from the clock, and w1 is the time itself."""
    quiet = {"drift": 0, "shared_noise": 0, "own_noise": noise, "run_noise": noise / 2}
    losses = {(1, 0): 0.98, (1, 1): 0.98}
    simulation = Simulation(400, configs=2, workloads=2, runs=runs, tick=tick, ratios=losses, **quiet)
    found = compare(simulation.dataset())
    for workload in ("w0", "w1"):
        results = [one for one in found.comparisons if one.workload == workload]
        assert rate("equivalent", (one.verdict == "equivalent" for one in results)) <= 0.05
        assert rate("covered", (one.low <= 0.98 <= one.high for one in results if one.low)) >= 0.9


def test_quiet_equal_configs_are_equivalent():
    found = compare(Simulation(shared_noise=0.002, own_noise=0.001, run_noise=0.001).dataset())
    assert rate("equivalent", (one.verdict == "equivalent" for one in found.comparisons)) >= 0.95


@pytest.mark.parametrize(("shared", "own"), [(0.01, 0), (0, 0.01)])
def test_a_loss_of_five_percent_on_one_workload_in_twenty_is_found(shared, own):
    simulation = Simulation(
        trials=600, workloads=20, shared_noise=shared, own_noise=own, ratios={(1, 7): 0.95}
    )
    hit = [
        one for one in compare(simulation.dataset()).comparisons if (one.config, one.workload) == ("c1", "w7")
    ]
    assert rate("found", (one.verdict == "slower" for one in hit)) >= 0.85


def test_few_boots_of_a_steady_machine_are_called_outliers():
    found = compare(Simulation().dataset())
    assert (
        rate("series", found.boots.group_by("host", "workload").agg(pl.col("outlier").any())["outlier"])
        <= 0.015
    )
