"""From samples to boots. Runs that share a boot are not independent, so each boot counts once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bootmatrix.analysis.arrays import Floats, divide
from bootmatrix.analysis.model import CONTROL
from bootmatrix.results.dataset import BOOT_KEY
from bootmatrix.results.labels import Kinds, kinds, stretch_starts

SERIES = ("host", "workload", "metric")
"""A series is one metric of one workload on one host."""

_LABELS = (*BOOT_KEY, "workload", "metric")
_MOST_DECIMALS = 15


@dataclass(frozen=True)
class Boots:
    series: pl.DataFrame
    """One row a series, numbered by `series`, each host's together and in display order."""
    labels: pl.DataFrame
    """One row a boot, numbered by `boot`, with the columns of BOOT_KEY."""
    values: pl.DataFrame
    """One row for each boot of a series. `log` is its mean log value, signed so that more is better."""
    readings: Floats
    """The runs of all those rows, in their order."""


def reduce_to_boots(samples: pl.DataFrame) -> Boots:
    """Only positive values have a logarithm: the caller has to report the others."""
    if (samples["value"] <= 0).any():
        samples = samples.filter(pl.col("value") > 0)
    starts = stretch_starts(samples.select(_LABELS))
    labels = samples.select(*_LABELS, "primary", "unit", "better")[starts]
    categories = labels.select(_LABELS).cast({pl.String: pl.Categorical})
    boots, of_series = kinds(categories.select(BOOT_KEY)), kinds(categories.select(SERIES))
    raw, runs = samples["value"].to_numpy(), np.diff(starts, append=samples.height)

    # Most sources have the runs of a boot together. The others are put in that order.
    keys = pl.Series(boots.of_row * len(of_series.first_rows) + of_series.of_row)
    if keys.n_unique() < len(keys):
        order = np.repeat(kinds(keys.to_frame()).of_row, runs).argsort(kind="stable")
        return reduce_to_boots(samples[order])

    logs = np.log(raw)
    mean = np.add.reduceat(logs, starts) / runs
    logs -= np.repeat(mean, runs)
    squares = np.add.reduceat(np.square(logs, out=logs), starts)
    series = _series(labels, of_series, np.minimum.reduceat(raw, starts), np.maximum.reduceat(raw, starts))
    row_of_series = series["kind"].arg_sort().gather(of_series.of_row)
    values = labels.select(_LABELS).with_columns(
        *series.select("series", "position", "primary", "unit", "sign")[row_of_series],
        boot=boots.of_row,
        log=pl.Series(mean),
        spread=pl.Series(np.sqrt(divide(squares, runs - 1)), nan_to_null=True),
        runs=runs,
    )
    return Boots(
        series.drop("kind"),
        labels.select(BOOT_KEY)[boots.first_rows].with_row_index("boot"),
        values.with_columns(pl.col("log") * pl.col("sign")),
        raw,
    )


def _series(labels: pl.DataFrame, of_series: Kinds, least: Floats, most: Floats) -> pl.DataFrame:
    order = pl.col("kind")
    extremes = (
        labels.select("primary", kind=of_series.of_row, least=least, most=most)
        .group_by("kind", maintain_order=True)
        .agg(pl.col("primary").any(), pl.min("least"), pl.max("most"))
    )
    series = (
        labels.select(*SERIES, "unit", "better")[of_series.first_rows]
        .hstack(extremes)
        .sort(order.min().over("host"), order.min().over("workload"), ~pl.col("primary"), order)
        .with_row_index("series")
    )
    step = np.minimum(_last_place(series["least"].to_numpy()), _last_place(series["most"].to_numpy()))
    counts = pl.col("primary") & (pl.col("workload") != CONTROL)
    return series.drop("least", "most").with_columns(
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
