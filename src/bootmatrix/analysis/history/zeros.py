"""Nights on which a workload did no work. A zero has no logarithm, so the search for steps cannot see it."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import polars as pl

from bootmatrix.analysis.costs import countable
from bootmatrix.analysis.history.steps import LEAST_NIGHTS
from bootmatrix.results.dataset import Dataset

METRIC_OF_CONFIG = ("host", "config", "workload", "metric")

_NO_ZEROS = pl.DataFrame(
    schema=dict.fromkeys((*METRIC_OF_CONFIG, "better"), pl.String) | {"share": pl.Float64}
)


def working_shares(sweep: Dataset) -> pl.DataFrame:
    """A row for each metric of a config that has a zero, with the `share` of its values above zero."""
    if not (sweep.samples["value"] <= 0).any():
        return _NO_ZEROS
    return (
        countable(sweep.samples)
        .group_by(METRIC_OF_CONFIG)
        .agg(pl.first("better"), share=(pl.col("value") > 0).mean())
        .filter(pl.col("share") < 1)
    )


def zero_warnings(zeros: pl.DataFrame, sweeps: Sequence[Dataset]) -> Iterator[str]:
    """`zeros` has the working shares of each of `sweeps`, under its place `night`."""
    of_metrics = zeros.group_by(METRIC_OF_CONFIG).agg(pl.col("night").sort()).sort(METRIC_OF_CONFIG)
    for host, config, workload, metric, nights in of_metrics.iter_rows():
        first, last = sweeps[nights[0]].sweep_id, sweeps[nights[-1]].sweep_id
        when = first if len(nights) == 1 else f"{len(nights)} sweeps, from {first} to {last}"
        yield f"{host}: {config}: {workload} {metric} was zero or negative in {when}"


def stops(working: Sequence[int], idle: set[int]) -> Iterator[tuple[int, int]]:
    """Where work gives way to lasting zeros: its last place in `working`, and the first idle night."""
    for place, (last, following) in enumerate(pairwise([*working, math.inf])):
        between = sorted(night for night in idle if last < night < following)
        if place + 1 >= LEAST_NIGHTS and len(between) >= LEAST_NIGHTS:
            yield place, between[0]
