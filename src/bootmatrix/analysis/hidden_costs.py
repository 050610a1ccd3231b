"""Hidden costs: CPU time and energy that move while the speed does not."""

import re
from collections.abc import Iterator

import polars as pl

from bootmatrix.analysis.model import CONTROL
from bootmatrix.analysis.notices import Notice, listed

_TOTALS = {"cpu_time": "CPU time", "energy": "energy"}
_PARTS = ("cpu_user_time", "cpu_kernel_time")
_UNIT = r"^(?:[sJ]/run$|u[sJ]/)"
IS_HIDDEN_COST = (
    pl.col("metric").is_in([*_TOTALS, *_PARTS]) & pl.col("unit").str.contains(_UNIT) & ~pl.col("primary")
)
"""The metrics that the harness adds. The unit tells them from a user's own of the same name."""

_OTHER_TOTALS = r"(?i)^(cpu([ _-]?(use|usage|load|percent|seconds|time|util\w*))?|energy|joules|power|watts)$"
"""Matches the names that other tools and sample tables give to CPU time and energy."""
_RESULT = ("host", "config", "baseline", "workload")


def is_hidden_cost(metric: str, unit: str) -> bool:
    return metric in (*_TOTALS, *_PARTS) and bool(re.match(_UNIT, unit))


def without_zero_costs(samples: pl.DataFrame) -> pl.DataFrame:
    """Drops the hidden costs that were below one tick in any run. The other runs alone would be biased."""
    series = ("host", "workload", "metric")
    zeros = samples.filter(pl.col("value") <= 0).filter(IS_HIDDEN_COST).select(series).unique()
    return samples.join(zeros, series, how="anti", maintain_order="left") if zeros.height else samples


def costs_at_equal_speed(comparisons: pl.DataFrame) -> Iterator[Notice]:
    if comparisons.is_empty():
        return
    moved = comparisons.filter(
        ~pl.col("primary"), pl.col("better") == "lower", pl.col("verdict").is_in(["faster", "slower"])
    ).filter(pl.col("metric").str.contains(_OTHER_TOTALS), pl.col("workload") != CONTROL)
    speeds = comparisons.filter("primary").select(*_RESULT, speed="ratio", of_speed="verdict")
    # A speed that moved holds only if it would explain less than half of the cost.
    is_small = 2 * pl.col("speed").log().abs() < pl.col("ratio").log().abs()
    holds = (pl.col("of_speed") == "equivalent") | is_small
    found = moved.join(speeds, _RESULT, maintain_order="left").filter(holds).unique([*_RESULT, "metric"])
    for host, config, baseline, workload, verdict, speed_ratio, metrics, ratios in (
        found.sort("baseline_number", "config_number", "series")
        .group_by(_RESULT, maintain_order=True)
        .agg(pl.first("of_speed", "speed"), "metric", "ratio")
        .iter_rows()
    ):
        unmoved = {"equivalent": "its speed holds", "inconclusive": "its speed shows no clear change"}
        speed = unmoved.get(verdict, f"it is only {abs(speed_ratio - 1):.1%} {verdict}")
        changes = [
            f"{_TOTALS.get(metric, metric)} {'rises' if ratio < 1 else 'falls'} by {abs(1 / ratio - 1):.0%}"
            for metric, ratio in zip(metrics, ratios, strict=True)
        ]
        text = (
            f"{workload} has a hidden cost: under {config} against {baseline} {speed}, but {listed(changes)}"
        )
        yield Notice(host, text, (config,), baseline, tuple((workload, metric) for metric in metrics))
