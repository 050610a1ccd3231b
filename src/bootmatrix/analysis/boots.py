"""From samples to boots. Runs that share a boot are not independent, so each boot counts once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bootmatrix.analysis.arrays import Floats, Integers, divide
from bootmatrix.analysis.model import CONTROL
from bootmatrix.results.dataset import are_surely_distinct, starts_stretch

SERIES = ("host", "workload", "metric")
"""A series is one metric of one workload on one host."""

_BOOT = (*SERIES, "config", "sweep", "group", "round")
_MOST_DECIMALS = 15


@dataclass(frozen=True)
class Boots:
    series: pl.DataFrame
    """One row a series, numbered by `series`, each host's together and in display order."""
    values: pl.DataFrame
    """One row for each boot of a series. `log` is its mean log value, signed so that more is better."""


def reduce_to_boots(samples: pl.DataFrame) -> Boots:
    """Only positive values have a logarithm: the caller has to report the others."""
    samples, starts = _boot_by_boot(samples.filter(pl.col("value") > 0))
    raw = samples["value"].to_numpy()
    logs, runs = np.log(raw), np.diff(starts, append=len(raw))
    mean = np.add.reduceat(logs, starts) / runs
    squares = np.add.reduceat((logs - np.repeat(mean, runs)) ** 2, starts)
    boots = (
        samples.select(*_BOOT, "primary", "unit", "better")[starts]
        .with_row_index("order")
        .with_columns(
            log=mean,
            spread=pl.Series(np.sqrt(divide(squares, runs - 1)), nan_to_null=True),
            runs=runs,
            least=np.minimum.reduceat(raw, starts),
            most=np.maximum.reduceat(raw, starts),
        )
    )
    series = _series(boots)
    values = boots.drop("order", "primary", "unit", "better", "least", "most").join(
        series.select(*SERIES, "series", "position", "primary", "unit", "sign"),
        on=SERIES,
        maintain_order="left",
    )
    return Boots(series, values.with_columns(pl.col("log") * pl.col("sign")))


def _boot_by_boot(samples: pl.DataFrame) -> tuple[pl.DataFrame, Integers]:
    """The samples with each boot's together, and where each starts. Most sources are in that order."""
    changes = starts_stretch(pl.col(_BOOT))
    starts = samples.select(changes).to_series().arg_true()
    if not are_surely_distinct(samples.select(_BOOT)[starts]):
        samples = samples.with_row_index("order").sort(pl.min("order").over(_BOOT), "order")
        starts = samples.select(changes).to_series().arg_true()
    return samples, starts.to_numpy().astype(np.int64)


def _series(boots: pl.DataFrame) -> pl.DataFrame:
    order = pl.col("order")
    series = (
        boots.group_by(SERIES)
        .agg(
            pl.col("order", "unit", "better").first(),
            pl.col("primary").any(),
            pl.min("least"),
            pl.max("most"),
        )
        .sort(order.min().over("host"), order.min().over("workload"), ~pl.col("primary"), order)
        .with_row_index("series")
    )
    step = np.minimum(_last_place(series["least"].to_numpy()), _last_place(series["most"].to_numpy()))
    counts = pl.col("primary") & (pl.col("workload") != CONTROL)
    return series.drop("order", "least", "most").with_columns(
        position=pl.int_range(pl.len()).over("host"),
        sign=pl.when(pl.col("better") == "lower").then(-1.0).otherwise(1.0),
        # Workloads weigh equally in a geometric mean, however many primary metrics they have.
        weight=(counts / counts.sum().over("host", "workload")).fill_nan(0),
        step=step,
    )


def _last_place(values: Floats) -> Floats:
    """The last decimal place in use: 1 for 4200 and 0.01 for 4.25."""
    place = values * 10.0**-_MOST_DECIMALS
    small = np.minimum(values, 10.0**_MOST_DECIMALS)
    for decimals in range(_MOST_DECIMALS, -1, -1):
        place = np.where(np.round(small, decimals) == small, 10.0**-decimals, place)
    return place
