"""Columns that the table does not define. One such as `blocksize` can make unlike rows pass for runs."""

import re

import numpy as np
import polars as pl

from bootmatrix.results.dataset import BOOT_KEY
from bootmatrix.results.labels import kinds
from bootmatrix.results.table.cells import Cells

_CELL = pl.col("cell")
_TIME_STAMP = r"\d:\d\d|^\d{10}([.,]\d+)?$"
_OWN_SHARE = 0.75
"""Row ids and readings, such as a run's duration, repeat only by chance. A setting repeats in every boot."""


def refuse_merging(others: Cells, labels: pl.DataFrame) -> None:
    """Raises InputError for a column that tells apart the rows of one metric in one boot."""
    if others.frame.width == 1:
        return
    places = pl.DataFrame(
        {
            name: np.repeat(kinds(labels.select(*keys, "workload", "metric")).of_row, labels["length"])
            for name, keys in {"series": ["host"], "boot": BOOT_KEY}.items()
        }
    )
    for column in others.frame.columns[1:]:
        rows = places.with_columns(others.frame["row"], cell=others.frame[column].str.strip_chars())
        rows = rows.with_columns(pl.col("row", "cell").first().over("boot").name.prefix("first_"))
        differing = rows.filter(pl.col("first_cell") != _CELL)
        if differing.is_empty():
            continue
        merged = differing.filter(pl.col("series").is_in(_split_series(rows).implode()))
        if not merged.is_empty():
            raise others.error(merged["row"][0], column, _problem(**merged.row(0, named=True)))


def _split_series(rows: pl.DataFrame) -> pl.Series:
    """The series in which the column is more than a property of single rows."""
    rows = rows.filter(_CELL != "")
    repeating = rows.filter((_CELL.n_unique() <= _OWN_SHARE * pl.len()).over("series"))
    if not repeating["cell"].str.contains(_TIME_STAMP).all():
        return repeating["series"].unique()
    # A coarse clock repeats its stamps too, but only one boot of a host can span the same two days.
    days = _CELL.str.replace(r"\d\d?:\d\d.*", "")
    for_each_boot = (
        repeating.group_by("series", "boot").agg(first=each.min(), last=each.max()) for each in (_CELL, days)
    )
    spans = (each.filter(pl.col("first") != pl.col("last")).drop("boot") for each in for_each_boot)
    return pl.concat(each.filter(each.is_duplicated())["series"] for each in spans)


def _problem(first_cell: str, first_row: int, **_: object) -> str:
    remedy = (
        "If it dates a sweep, call the column time"
        if re.search(r"\d+([-/.])\d+\1\d+", first_cell)
        else "If the rows measure different things, put the value into the workload's name"
    )
    return (
        f"differs from {first_cell[:60]!r} in row {first_row}, of the same boot and metric, so the two "
        f"would be averaged. {remedy}. If they are runs of one measurement, call it run or note"
    )
