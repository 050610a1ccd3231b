"""`precision` in simulation: the product's own rule, round by round, on hosts whose truth is known."""

import math
from dataclasses import replace

import polars as pl
import pytest
from support.simulation import Simulation

from bootmatrix.analysis.compare import compare
from bootmatrix.analysis.statistics import half_widths

KEY = ("host", "workload")
PRECISION, LEAST, MOST = 0.01, 5, 40
RATIOS = {(1, 0): 1.3, (2, 1): 0.9}
MODEL = Simulation(trials=300, rounds=MOST, runs=1, run_noise=0, ratios=RATIOS)
# Noise between boots that a host's workloads share, and that each has of its own.
FLEET = {"quiet": (0.002, 0.002), "usual": (0.005, 0.005), "noisy": (0.01, 0.008)}


@pytest.fixture(scope="module")
def fleet():
    parts = [
        replace(MODEL, shared_noise=shared, own_noise=own, seed=seed).dataset()
        for seed, (shared, own) in enumerate(FLEET.values())
    ]
    renamed = (
        part.samples.with_columns(host=kind + pl.col("host")) for kind, part in zip(FLEET, parts, strict=True)
    )
    return replace(parts[0], samples=pl.concat(renamed))


def widths_after(samples, rounds):
    return half_widths(samples.filter(pl.col("round") <= rounds), ["c0", "c1", "c2"], "c0")


def coverage(dataset):
    analysis, truth = compare(dataset), MODEL.truth
    parts = [
        one.low <= math.exp(truth[int(one.config[1:]), int(one.workload[1:])]) <= one.high
        for one in analysis.comparisons
    ]
    means = [
        one.low <= math.exp(truth[int(one.config[1:])].mean()) <= one.high
        for one in analysis.geomeans
        if one.index == "all"
    ]
    return sum(parts) / len(parts), sum(means) / len(means)


def test_it_saves_boots_and_keeps_the_intervals_honest(fleet):
    live, stops = fleet.samples, []
    for rounds in range(LEAST, MOST + 1):
        if not live.is_empty():
            stops.append(
                widths_after(live, rounds).filter(pl.col("width") <= PRECISION).with_columns(last=rounds)
            )
            live = live.join(stops[-1], KEY, how="anti", maintain_order="left")
    assert live.is_empty()
    last = pl.concat(stops).select(*KEY, "last")
    kept = fleet.samples.join(last, KEY, maintain_order="left").filter(pl.col("round") <= pl.col("last"))
    used = last.group_by("host").agg(pl.max("last"))["last"].mean()
    # The fixed number is let off lightly: it may leave one workload in a hundred too wide.
    fixed = next(
        n for n in range(15, MOST) if (widths_after(fleet.samples, n)["width"] > PRECISION).mean() < 0.01
    )
    covered = coverage(replace(fleet, samples=kept.drop("last")))
    print(f"{used:.1f} rounds a host against {fixed}; coverage {covered[0]:.1%}, of means {covered[1]:.1%}")
    assert used <= 0.6 * fixed
    assert all(0.93 <= each <= 0.97 for each in covered)


def test_a_mean_holds_when_a_quiet_workload_stops_long_before_a_noisy_one():
    dataset = replace(MODEL, trials=1000, rounds=20, shared_noise=0.002, own_noise=0.001).dataset()
    noisy = replace(MODEL, trials=1000, rounds=20, drift=0, shared_noise=0, own_noise=0.02, ratios={}, seed=2)
    is_noisy = pl.col("workload") == "w3"
    value = (
        pl.when(is_noisy).then(pl.col("value") * noisy.dataset().samples["value"] / 100).otherwise("value")
    )
    samples = dataset.samples.with_columns(value=value).filter(is_noisy | (pl.col("round") <= 5))
    assert 0.935 <= coverage(replace(dataset, samples=samples))[1] <= 0.97
