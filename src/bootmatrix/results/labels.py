"""Telling rows apart by their labels. Among many rows, numbers do that much sooner than text."""

from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

_Numbers = NDArray[np.int64]
_LARGEST_TABLE = 1_000_000


class Kinds(NamedTuple):
    """The distinct rows of a table, numbered in the order in which they first occur."""

    first_rows: _Numbers
    of_row: _Numbers


def kinds(labels: pl.DataFrame) -> Kinds:
    """A label is text, a whole number, a flag or a time, and may be null."""
    keys = _keys(labels)
    if not keys.any():
        return Kinds(keys[:1], keys)
    rows = np.arange(len(keys))
    table = np.full(keys.max() + 1, len(keys))
    np.minimum.at(table, keys, rows)
    first_rows = np.sort(table[table < len(keys)])
    table[keys[first_rows]] = rows[: len(first_rows)]
    return Kinds(first_rows, table[keys])


def varying(labels: pl.DataFrame) -> pl.DataFrame:
    """Without the columns that are the same in all rows, which most are."""
    if labels.is_empty():
        return labels.drop(labels.columns)
    ends = zip(labels.columns, labels.row(0), labels.row(-1), strict=True)
    alike = [name for name, first, last in ends if first == last]
    if not alike:
        return labels
    are_constant = labels.select(pl.col(alike).eq_missing(pl.col(alike).first()).all()).row(0)
    return labels.drop(compress(alike, are_constant))


def stretch_starts(labels: pl.DataFrame) -> _Numbers:
    """The first row, and each that differs from the row above."""
    is_start = np.zeros(labels.height, dtype=bool)
    is_start[:1] = True
    if changes := [column[1:].ne_missing(column[:-1]) for column in varying(labels)]:
        is_start[1:] = pl.DataFrame(changes).select(pl.any_horizontal(pl.all())).to_series().to_numpy()
    return np.flatnonzero(is_start)


def _keys(labels: pl.DataFrame) -> _Numbers:
    """A number for each row, small enough to index a table, and equal only where the rows are."""
    keys = np.zeros(labels.height, dtype=np.int64)
    for column in varying(labels):
        numbers = (column.cast(pl.Categorical) if column.dtype == pl.String else column).to_physical()
        if numbers.has_nulls():
            numbers = numbers.rank("dense").fill_null(0)
        codes = numbers.to_numpy().astype(np.int64)
        codes -= codes.min()
        codes = _small(codes)
        keys *= codes.max() + 1
        keys += codes
        keys = _small(keys)
    return keys


def _small(numbers: _Numbers) -> _Numbers:
    return numbers if numbers.max() < _LARGEST_TABLE else np.unique(numbers, return_inverse=True)[1]
