"""From samples to boots. Runs that share a boot are not independent, so each boot counts once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bootmatrix.analysis.arrays import Floats
from bootmatrix.analysis.model import CONTROL

SERIES = ("host", "workload", "metric")
"""A series is one metric of one workload on one host."""

_MOST_DECIMALS = 15


@dataclass(frozen=True)
class Boots:
    series: pl.DataFrame
    """One row a series, numbered by `series`, each host's together and in display order."""
    values: pl.DataFrame
    """One row for each boot of a series. `log` is its mean log value, signed so that more is better."""


def reduce_to_boots(samples: pl.DataFrame) -> Boots:
    """Only positive values have a logarithm: the caller has to report the others."""
    log = pl.col("log")
    boots = (
        samples.lazy()
        .with_row_index("order")
        .filter(pl.col("value") > 0)
        .with_columns(log=pl.col("value").log())
        .group_by(*SERIES, "config", "sweep", "group", "round", maintain_order=True)
        .agg(
            log.mean(),
            pl.col("order", "primary", "unit", "better").first(),
            spread=log.std(),
            runs=pl.len(),
            least=pl.col("value").min(),
            most=pl.col("value").max(),
        )
        .collect()
    )
    series = _series(boots)
    values = boots.drop("order", "primary", "unit", "better", "least", "most").join(
        series.select(*SERIES, "series", "position", "primary", "unit", "sign"),
        on=SERIES,
        maintain_order="left",
    )
    return Boots(series, values.with_columns(log * pl.col("sign")))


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
