"""From a file's bytes to cells of text, however a spreadsheet or an editor saved it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bootmatrix.results.labels import kinds, stretch_starts, varying
from bootmatrix.results.table.columns import CellError
from bootmatrix.results.table.header import find_header
from bootmatrix.results.table.rows import read_rows
from bootmatrix.util.errors import InputError
from bootmatrix.util.textfile import decode


@dataclass(frozen=True)
class Cells:
    path: Path
    separator: str
    frame: pl.DataFrame
    """Columns of text or categories, and `row` as a spreadsheet would number it."""

    def error(self, row: int, column: str, problem: str) -> InputError:
        cell = self.frame.filter(pl.col("row") == row)[column][0].strip()
        shown = repr(cell if len(cell) <= 60 else cell[:60] + "...") if cell else "the cell"
        return InputError(f"{self.path}: row {row}, column {column}: {shown} {problem}.")

    def read(self, column: str, read_cell: Callable[[str], Any], kind: pl.DataType) -> pl.Expr:
        """A column through `read_cell`, which sees each distinct cell once. No column is an empty one."""
        if column not in self.frame:
            return pl.lit(read_cell(""), kind).alias(column)
        first_rows, of_row = kinds(self.frame.select(column))
        meanings = []
        for row, cell in self.frame.select("row", column)[first_rows].iter_rows():
            try:
                meanings.append(read_cell(cell))
            except CellError as error:
                raise self.error(row, column, str(error)) from error
        if len(meanings) == 1:
            return pl.lit(meanings[0], kind).alias(column)
        return pl.lit(pl.Series(column, meanings, kind).gather(of_row))


def read_cells(path: Path, data: bytes) -> tuple[Cells, Cells, Cells]:
    """The labels, which are all known columns but `value`, the values, and the other columns.

    The runs of a boot repeat their labels, so each stretch of equal labels is kept once, with its `length`.
    That is what makes a large table quick to check.
    """
    data = _as_utf8(path, data)
    header = find_header(path, data)
    stretches, values, others = [], [], []
    with ThreadPoolExecutor(1) as aside:
        for frame in read_rows(path, data, header):
            if not frame.is_empty():
                stretches.append(aside.submit(_stretches, frame.select("row", *header.known).drop("value")))
                values.append(frame.select("row", "value"))
                others.append(frame.drop(*header.known))
    if not values:
        raise InputError(f"{path}: has a header but no samples. Add one row for each sample.")
    return (
        Cells(path, header.separator, pl.concat([piece.result() for piece in stretches], rechunk=True)),
        Cells(path, header.separator, pl.concat(values)),
        Cells(path, header.separator, pl.concat(others)),
    )


def _as_utf8(path: Path, data: bytes) -> bytes:
    is_plain = data.isascii() and b"\0" not in data and b"\r" not in data
    return data if is_plain else decode(data, str(path)).encode()


def _stretches(labels: pl.DataFrame) -> pl.DataFrame:
    texts = labels.drop("row")
    changing = varying(texts)
    starts = stretch_starts(changing)
    constants = texts.drop(changing.columns).row(0, named=True) if changing.width < texts.width else {}
    is_start = np.zeros(labels.height, dtype=bool)
    is_start[starts] = True
    return (
        labels.select("row", *changing.columns)
        .filter(is_start)
        .select(
            "row",
            *(
                (pl.lit(constants[name]) if name in constants else pl.col(name))
                .cast(pl.Categorical)
                .alias(name)
                for name in texts.columns
            ),
            length=np.diff(starts, append=labels.height),
        )
    )
