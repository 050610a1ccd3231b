"""Sweeps that are extended while they are inconclusive, in simulation, through the product's comparison."""

from dataclasses import replace
from itertools import pairwise

import polars as pl
import pytest
from support.simulation import Simulation, extended

from bootmatrix.analysis.compare import compare

MODEL = Simulation(trials=4000, configs=2, workloads=1, runs=1, run_noise=0, own_noise=0, seed=7)
STEPS = (5, 10, 15, 20)


def pursue(model, steps=STEPS, allow=True, margin=0.01):
    """Returns the share of hosts that get `faster` or `slower` by each step. Only open ones go on."""
    whole = replace(model, rounds=steps[-1]).dataset()
    whole = extended(whole, steps[:-1]) if allow else whole
    hosts, found, shares = whole.samples["host"].unique().to_list(), 0, []
    for rounds in steps:
        samples = whole.samples.filter(pl.col("round") <= rounds, pl.col("host").is_in(hosts))
        results = compare(replace(whole, samples=samples), margin=margin).comparisons
        differ = {one.host for one in results if one.verdict in ("faster", "slower")}
        hosts = list({one.host for one in results if one.verdict == "inconclusive"} - differ)
        found += len(differ)
        shares.append(found / model.trials)
    return shares


def shown(shares):
    return ", ".join(f"{share:.1%}" for share in shares)


@pytest.mark.parametrize(
    ("changes", "steps"),
    [
        ({}, STEPS),
        ({"shared_noise": 0.05}, (3, 6, 12, 24)),
        ({"configs": 3, "workloads": 4, "own_noise": 0.005, "trials": 1000}, STEPS),
    ],
)
def test_identical_configs_get_few_false_verdicts_in_all(changes, steps):
    shares = pursue(replace(MODEL, **changes), steps)
    print(f"false verdicts after {steps} rounds: {shown(shares)}")
    assert shares[-1] <= 0.07


def test_without_the_allowance_they_would_get_too_many():
    shares = pursue(MODEL, allow=False)
    print(f"false verdicts with no allowance: {shown(shares)}")
    assert shares[-1] > 0.09


def test_the_bound_holds_for_many_more_extensions():
    shares = pursue(replace(MODEL, trials=2000, shared_noise=0.05), tuple(range(5, 60, 5)))
    print(f"false verdicts after 10 extensions: {shares[-1]:.1%}")
    assert shares[-1] <= 0.07


def test_extending_still_finds_most_of_what_a_long_sweep_would():
    model = replace(MODEL, trials=1000, ratios={(1, 0): 1.015})
    shares, [planned] = pursue(model), pursue(model, (20,))
    print(f"a change of 1.5% is found: {shown(shares)}; with 20 rounds planned: {planned:.1%}")
    assert all(before < after for before, after in pairwise(shares))
    assert 0.85 * planned < shares[-1] < planned


def test_the_rounds_that_are_said_to_settle_it_allow_for_the_further_look():
    model = replace(MODEL, trials=1000, ratios={(1, 0): 1.015})
    first = compare(model.dataset()).comparisons
    typical = [one.rounds_needed for one in first if one.rounds_needed and abs(one.ratio - 1.015) < 0.002]
    needed = sorted(typical)[len(typical) // 2]
    results = compare(extended(replace(model, rounds=needed).dataset(), (5,))).comparisons
    power = sum(one.verdict == "faster" for one in results) / len(results)
    print(f"{needed} rounds were asked for, and settle {power:.1%}")
    # The aim is 80%. Results that stay inconclusive tend to overstate their noise, and so ask for more.
    assert 0.75 <= power <= 0.95


def test_the_bound_holds_where_each_extension_adds_a_config():
    whole = extended(replace(MODEL, trials=2000, configs=5, rounds=20).dataset(), STEPS[:-1], drift=1.5)
    own_part = pl.format("c{}", (pl.col("round") + 4) // 5)
    samples = whole.samples.filter((pl.col("config") == "c0") | (pl.col("config") == own_part))
    misled = {
        one.host
        for rounds in STEPS
        for one in compare(replace(whole, samples=samples.filter(pl.col("round") <= rounds))).comparisons
        if one.verdict in ("faster", "slower")
    }
    print(f"false verdicts with three more configs: {len(misled) / 2000:.1%}")
    assert len(misled) / 2000 <= 0.07
