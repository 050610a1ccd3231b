"""From a file's bytes to cells of text, however a spreadsheet or an editor saved it."""

import codecs
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from bootmatrix.errors import InputError
from bootmatrix.results.dataset import starts_stretch
from bootmatrix.results.table.columns import CellError
from bootmatrix.results.table.header import find_header
from bootmatrix.results.table.rows import read_rows
from bootmatrix.textfile import decode


@dataclass(frozen=True)
class Cells:
    path: Path
    separator: str
    frame: pl.DataFrame
    """Columns of text, and `row` as a spreadsheet would number it."""

    def error(self, row: int, column: str, problem: str) -> InputError:
        cell = self.frame.filter(pl.col("row") == row)[column][0].strip()
        shown = repr(cell if len(cell) <= 60 else cell[:60] + "...") if cell else "the cell"
        return InputError(f"{self.path}: row {row}, column {column}: {shown} {problem}.")

    def read(self, column: str, read_cell: Callable[[str], Any], kind: pl.DataType) -> pl.Series:
        """A column through `read_cell`, which sees each distinct cell once. No column is an empty one."""
        if column not in self.frame:
            return pl.repeat(read_cell(""), self.frame.height, dtype=kind, eager=True).alias(column)
        cells = self.frame[column]
        meanings = {}
        for cell in cells.unique(maintain_order=True):
            try:
                meanings[cell] = read_cell(cell)
            except CellError as error:
                row = self.frame["row"].filter(cells == cell)[0]
                raise self.error(row, column, str(error)) from error
        positions = cells.cast(pl.Enum(list(meanings))).to_physical()
        return pl.Series(column, meanings.values(), kind).gather(positions)


def read_cells(path: Path, data: bytes) -> tuple[Cells, Cells]:
    """The labels, which are all columns but `value`, and the values.

    The runs of a boot repeat their labels, so each stretch of equal labels is kept once, with its `length`.
    That is what makes a large table quick to check.
    """
    data = _as_utf8(path, data)
    header = find_header(path, data)
    stretches, values = [], []
    with ThreadPoolExecutor(1) as aside:
        for frame in read_rows(path, data, header):
            if not frame.is_empty():
                stretches.append(aside.submit(_stretches, frame.drop("value")))
                values.append(frame.select("row", "value"))
    if not values:
        raise InputError(f"{path}: has a header but no samples. Add one row for each sample.")
    return (
        Cells(path, header.separator, pl.concat([piece.result() for piece in stretches], rechunk=True)),
        Cells(path, header.separator, pl.concat(values)),
    )


def _as_utf8(path: Path, data: bytes) -> bytes:
    plain = data.removeprefix(codecs.BOM_UTF8)
    if not plain.isascii() or b"\0" in plain:
        return decode(data, str(path)).encode()
    return plain.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in plain else plain


def _stretches(labels: pl.DataFrame) -> pl.DataFrame:
    is_start = labels.select(starts_stretch(pl.exclude("row"))).to_series()
    starts = is_start.arg_true()
    return labels.filter(is_start).with_columns(length=starts.shift(-1, fill_value=labels.height) - starts)
