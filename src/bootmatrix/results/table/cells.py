"""From a file's bytes to cells of text, however a spreadsheet or an editor saved it."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bootmatrix.results.dataset import number_rows, stretch_starts, varying_columns
from bootmatrix.results.table.columns import KNOWN, REQUIRED, CellError
from bootmatrix.results.table.spreadsheets import how_to_reshape, value_columns
from bootmatrix.util.errors import InputError
from bootmatrix.util.spelling import nearest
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
        """Passes each distinct cell of a column through `read_cell`. An absent column counts as empty."""
        if column not in self.frame:
            return pl.lit(read_cell(""), kind).alias(column)
        first_rows, of_row = number_rows(self.frame.select(column))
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
    """Returns the labels, which are all known columns but `value`, the values, and the other columns.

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
    changing = varying_columns(texts)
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


_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 100
_ROWS_BELOW_HEADER = 5
# Only its name tells a counter from a setting such as `threads`. An exported index has none.
_COUNTER_OR_NOTE = re.compile(
    r"(run|iter(ation)?|rep(eat|etition|licate)?|trial|sample|attempt|pass|loop|row|line|seq(uence)?)?"
    r"[_.-]?(id|no\.?|nr\.?|num(ber)?|index|idx|count(er)?|[#in])?|unnamed:_\d+"
    r"|(.*[\W_])?(note|comment|remark|annotation)s?([\W\d_].*)?"
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    row: int
    end: int
    """The offset of the first byte after the header."""

    @property
    def missing(self) -> list[str]:
        return [name for name in REQUIRED if name not in self.names]

    @property
    def known(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names) if name in KNOWN}

    @property
    def others(self) -> dict[str, int]:
        """The columns that could tell measurements apart. A name that is taken gets its place added."""
        return {
            f"{name} ({position + 1})" if self.names.count(name) > 1 else name: position
            for position, name in enumerate(self.names)
            if name not in KNOWN and not _COUNTER_OR_NOTE.fullmatch(name)
        }


def find_header(path: Path, data: bytes) -> Header:
    if not data or data.isspace():
        raise InputError(f"{path}: is empty. Check that it was saved or exported completely.")
    header = min(_possible_headers(data), key=lambda header: len(header.missing), default=None)
    needs = f"A sample table needs the columns {','.join(REQUIRED)}."
    if header is None or len(header.missing) > len(REQUIRED) - 2:
        for possible in _possible_headers(data):
            _refuse_wide(path, data, possible)
        raise InputError(
            f"{path}: neither a Phoronix Test Suite result nor a sample table: "
            f"no header in its first {_ROWS_ABOVE_HEADER} rows. {needs} "
            "Nor does it start with results of CrystalDiskMark or DiskSpd."
        )
    if header.missing:
        _refuse_wide(path, data, header)
        unknown = [name for name in header.names if name not in header.known]
        guesses = {name: nearest(name, unknown) for name in header.missing}
        hints = "".join(f" Is {guess!r} meant to be {name}?" for name, guess in guesses.items() if guess)
        raise InputError(f"{path}: row {header.row}: no column {', '.join(header.missing)}. {needs}{hints}")
    for name in header.known:
        if header.names.count(name) > 1:
            raise InputError(
                f"{path}: row {header.row}: two columns are called {name}. Rename or delete one."
            )
    return header


def _refuse_wide(path: Path, data: bytes, header: Header) -> None:
    """Refuses a table that has its values side by side, and their labels in the header."""
    kinds = [name for name in ("config", "workload", "metric", "host", "round") if name in header.missing]
    if "value" not in header.missing or not kinds:
        return
    below = data[header.end : header.end + csv.field_size_limit()].decode(errors="replace")
    lines = below.split("\n", _ROWS_BELOW_HEADER)[:_ROWS_BELOW_HEADER]
    rows = [next(csv.reader([line], delimiter=header.separator, skipinitialspace=True)) for line in lines]
    columns = [name for name in value_columns(header.names, rows) if not _COUNTER_OR_NOTE.fullmatch(name)]
    # The round and the value, under other names, are two columns of numbers too.
    is_misspelt = sum(bool(nearest("value", [name])) for name in columns) == 1
    if len(columns) > 1 + (kinds == ["round"]) and not is_misspelt:
        raise InputError(f"{path}: row {header.row}: {how_to_reshape(columns, kinds[0])}")


def _possible_headers(data: bytes) -> Iterator[Header]:
    separators, end = _SEPARATORS, 0
    for row, raw in enumerate(itertools.islice(io.BytesIO(data), _ROWS_ABOVE_HEADER), start=1):
        end += len(raw)
        if len(raw) > csv.field_size_limit():
            continue
        line = raw.decode().rstrip("\n")
        if row == 1 and line.lower().startswith("sep=") and line[4:5] not in '" ' and line.isascii():
            separators = line[4] + separators
        for separator in separators:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            yield Header([cell.strip().lower().replace(" ", "_") for cell in cells], separator, row, end)


PIECE_BYTES = 8 * 1024 * 1024
_ROWS_AT_A_TIME = 50_000


def read_rows(path: Path, data: bytes, header: Header) -> Iterator[pl.DataFrame]:
    """Returns the columns that matter, and `row` as a spreadsheet would number it."""
    start, row = header.end, header.row + 1
    while start < len(data):
        end = data.find(b"\n", start + PIECE_BYTES) + 1 or len(data)
        frame = _read_regular(data[start:end], header)
        if frame is None:
            yield from _read_irregular(path, data[start:], header, row)
            return
        yield _without_filler(frame.with_row_index("row", offset=row), header)
        start, row = end, row + frame.height


def _read_regular(piece: bytes, header: Header) -> pl.DataFrame | None:
    """Reads quickly where each row is one line. Returns None where the result could be in doubt."""
    if b'"' in piece and (
        piece.count(b'"') % 2 or f'{header.separator} "'.encode() in piece or b'  "' in piece
    ):
        return None
    schema = {str(position): pl.String for position in range(len(header.names))}
    try:
        frame = pl.read_csv(piece, has_header=False, separator=header.separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if frame.height != piece.count(b"\n") + (not piece.endswith(b"\n")):
        return None
    places = header.known | header.others
    return frame.select(pl.col(str(at)).fill_null("").alias(name) for name, at in places.items())


def _read_irregular(path: Path, rest: bytes, header: Header, first_row: int) -> Iterator[pl.DataFrame]:
    rows, places = _padded_rows(path, rest, header, first_row), header.known | header.others
    while batch := list(itertools.islice(rows, _ROWS_AT_A_TIME)):
        frame = pl.DataFrame({name: [row[at] for row in batch] for name, at in places.items()})
        yield _without_filler(frame.with_row_index("row", offset=first_row), header)
        first_row += frame.height


def _padded_rows(path: Path, rest: bytes, header: Header, first_row: int) -> Iterator[list[str]]:
    reader = csv.reader(
        map(bytes.decode, io.BytesIO(rest)), delimiter=header.separator, skipinitialspace=True
    )
    width, number = len(header.names), first_row - 1
    try:
        for number, row in enumerate(reader, start=first_row):
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{path}: row {number} has more cells than the header, and its value reads "
                    f"{row[header.known['value']]!r}. Put a number or a name that holds "
                    f"{header.separator!r} in double quotes."
                )
            if any(cell.count("\n") and cell.count(header.separator) >= len(REQUIRED) - 1 for cell in row):
                raise InputError(
                    f"{path}: row {number} opens a double quote and does not close it. Close it."
                )
            yield row + [""] * (width - len(row))
    except csv.Error as error:
        raise InputError(f"{path}: row {number + 1}: {error}. Look for an unclosed double quote.") from error


def _without_filler(frame: pl.DataFrame, header: Header) -> pl.DataFrame:
    """Drops empty rows, comments, and the repeated header where two tables were joined."""
    blank = [cell for cell in frame["better"].unique() if cell.strip().lower() in ("", "better")]
    if not blank:
        return frame
    suspects = frame.filter(pl.col("better").is_in(blank))
    first, *others = (pl.col(name).str.strip_chars(" \t\xa0\ufeff") for name in header.known)
    comment = first.str.contains("^(#|```|$)") & pl.all_horizontal(other == "" for other in others)
    repeated_header = pl.col("value").str.strip_chars().str.to_lowercase() == "value"
    filler = suspects.filter(comment | repeated_header)["row"]
    return frame.filter(~pl.col("row").is_in(filler.implode()))
