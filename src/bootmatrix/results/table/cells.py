"""From a file's bytes to a grid of text cells, however a spreadsheet or an editor saved it."""

import csv
import io
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from bootmatrix.errors import InputError
from bootmatrix.results.table.columns import OPTIONAL, REQUIRED, CellError
from bootmatrix.spelling import nearest
from bootmatrix.textfile import decode

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 100
_ROWS_AT_A_TIME = 50_000


@dataclass(frozen=True)
class Cells:
    path: Path
    separator: str
    frame: pl.DataFrame
    """The known columns as text, and `row` as a spreadsheet would number it."""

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


@dataclass(frozen=True)
class _Header:
    names: list[str]
    separator: str
    row: int
    end: int
    """The offset of the byte after it."""

    @property
    def missing(self) -> list[str]:
        return [name for name in REQUIRED if name not in self.names]

    @property
    def known(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names) if name in REQUIRED + OPTIONAL}


def read_cells(path: Path, data: bytes) -> Cells:
    if not data.isascii() or b"\r" in data or b"\0" in data:
        data = decode(data, str(path)).encode()
    header = _find_header(path, data)
    frame = _read_regular(data, header)
    if frame is None:
        frame = _read_irregular(path, data, header)
    frame = _without_filler(frame.with_row_index("row", offset=header.row + 1), header)
    if frame.is_empty():
        raise InputError(f"{path}: has a header but no samples. Add one row for each sample.")
    return Cells(path, header.separator, frame)


def _find_header(path: Path, data: bytes) -> _Header:
    if not data or data.isspace():
        raise InputError(f"{path}: is empty. Check that it was saved or exported completely.")
    header = min(_possible_headers(data), key=lambda header: len(header.missing), default=None)
    needs = f"A sample table needs the columns {','.join(REQUIRED)}."
    if header is None or len(header.missing) > len(REQUIRED) - 2:
        raise InputError(
            f"{path}: neither a Phoronix Test Suite result nor a sample table: "
            f"no header in its first {_ROWS_ABOVE_HEADER} rows. {needs}"
        )
    if header.missing:
        unknown = [name for name in header.names if name not in header.known]
        guesses = {name: nearest(name, unknown) for name in header.missing}
        hints = "".join(f" Is {guess!r} meant to be {name}?" for name, guess in guesses.items() if guess)
        raise InputError(f"{path}: row {header.row}: no column {', '.join(header.missing)}. {needs}{hints}")
    for name in header.known:
        if header.names.count(name) > 1:
            raise InputError(f"{path}: row {header.row}: two columns are called {name}. Rename or delete one.")
    return header


def _possible_headers(data: bytes) -> Iterator[_Header]:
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
            yield _Header([cell.strip().lower().replace(" ", "_") for cell in cells], separator, row, end)


def _read_regular(data: bytes, header: _Header) -> pl.DataFrame | None:
    """The quick way, for a table with one row a line. None where the result could be in doubt."""
    if b'"' in data and b' "' in data:
        return None
    schema = {str(position): pl.String for position in range(len(header.names))}
    try:
        frame = pl.read_csv(
            data, has_header=False, skip_lines=header.row, separator=header.separator, schema=schema
        )
    except pl.exceptions.PolarsError:
        return None
    if frame.height != data.count(b"\n", header.end) + (not data.endswith(b"\n")):
        return None
    return frame.select(pl.col(str(at)).fill_null("").alias(name) for name, at in header.known.items())


def _read_irregular(path: Path, data: bytes, header: _Header) -> pl.DataFrame:
    rows = _rows(path, data, header)
    schema = dict.fromkeys(header.known, pl.String)
    frames = [pl.DataFrame(schema=schema)]
    while batch := list(itertools.islice(rows, _ROWS_AT_A_TIME)):
        frames.append(pl.DataFrame({name: [row[at] for row in batch] for name, at in header.known.items()}))
    return pl.concat(frames)


def _rows(path: Path, data: bytes, header: _Header) -> Iterator[list[str]]:
    body = io.BytesIO(data)
    body.seek(header.end)
    reader = csv.reader(map(bytes.decode, body), delimiter=header.separator, skipinitialspace=True)
    width, number = len(header.names), header.row
    try:
        for number, row in enumerate(reader, start=header.row + 1):
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{path}: row {number} has more cells than the header, and its value reads "
                    f"{row[header.known['value']]!r}. Put a number or a name that holds "
                    f"{header.separator!r} in double quotes."
                )
            if any(cell.count("\n") and cell.count(header.separator) >= len(REQUIRED) - 1 for cell in row):
                raise InputError(f"{path}: row {number} opens a double quote and does not close it. Close it.")
            yield row + [""] * (width - len(row))
    except csv.Error as error:
        raise InputError(f"{path}: row {number + 1}: {error}. Look for an unclosed double quote.") from error


def _without_filler(frame: pl.DataFrame, header: _Header) -> pl.DataFrame:
    """Without empty rows, comments, and the header again where two tables were joined."""
    suspects = frame.filter(pl.col("better").str.strip_chars().str.to_lowercase().is_in(["", "better"]))
    first, *others = (pl.col(name).str.strip_chars(" \t\xa0\ufeff") for name in header.known)
    comment = first.str.contains("^(#|```|$)") & pl.all_horizontal(other == "" for other in others)
    repeated_header = pl.col("value").str.strip_chars().str.to_lowercase() == "value"
    filler = suspects.filter(comment | repeated_header)["row"]
    return frame.filter(~pl.col("row").is_in(filler.implode())) if len(filler) else frame
