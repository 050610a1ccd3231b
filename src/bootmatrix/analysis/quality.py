"""What is wrong with the samples themselves: unusable values, and noisy or outlying boots."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from bootmatrix.analysis.notices import Notice, listed, listed_metrics

_NOISY_RUNS = 0.05
_TIMES_THE_USUAL = 6


def unusable_values(unusable: pl.DataFrame) -> Iterator[Notice]:
    by_metric = unusable.group_by("host", "workload", "metric", maintain_order=True).agg(
        pl.len(), pl.col("config").unique(maintain_order=True)
    )
    for host, workload, metric, count, configs in by_metric.iter_rows():
        values = "1 value is" if count == 1 else f"{count} values are"
        text = (
            f"{workload} {metric}: {values} zero or negative under {listed(configs)}, and left out, "
            "as a ratio needs positive values"
        )
        yield Notice(host, text, tuple(configs), metrics=((workload, metric),))


def outlying_boots(boots: pl.DataFrame) -> Iterator[Notice]:
    for host, config, number, metrics in _by_boot(boots.filter("outlier")):
        where = listed_metrics(metrics)
        text = f"{config}, round {number} lies far from the other boots in {where}; it was kept"
        yield Notice(host, text, (config,), metrics=metrics)


def noisy_boots(boots: pl.DataFrame) -> Iterator[Notice]:
    spread = pl.col("spread")
    if not (boots["spread"] > _NOISY_RUNS).any():
        return
    usual = spread.median().over("series")
    # Where most boots read the same in every run, one step of a coarse instrument is not noise.
    noisy = boots.filter(spread > _NOISY_RUNS, spread > _TIMES_THE_USUAL * usual, usual > 1e-12)
    for host, config, number, metrics in _by_boot(noisy):
        text = f"{config}, round {number} has unusually noisy runs in {listed_metrics(metrics)}; it was kept"
        yield Notice(host, text, (config,), metrics=metrics)


def _by_boot(boots: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
    grouped = boots.group_by("host", "config", "round", maintain_order=True).agg("workload", "metric")
    for *boot, workloads, metrics in grouped.iter_rows():
        yield *boot, tuple(zip(workloads, metrics, strict=True))
