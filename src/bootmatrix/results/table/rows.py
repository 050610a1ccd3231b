"""The rows below the header as frames of text, a few thousand at a time."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from bootmatrix.results.table.columns import REQUIRED
from bootmatrix.results.table.header import Header
from bootmatrix.util.errors import InputError

PIECE_BYTES = 8 * 1024 * 1024
_ROWS_AT_A_TIME = 50_000


def read_rows(path: Path, data: bytes, header: Header) -> Iterator[pl.DataFrame]:
    """The columns that matter, and `row` as a spreadsheet would number it."""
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
    """The quick way, for one row a line. None where the result could be in doubt."""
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
    """Without empty rows, comments, and the header again where two tables were joined."""
    blank = [cell for cell in frame["better"].unique() if cell.strip().lower() in ("", "better")]
    if not blank:
        return frame
    suspects = frame.filter(pl.col("better").is_in(blank))
    first, *others = (pl.col(name).str.strip_chars(" \t\xa0\ufeff") for name in header.known)
    comment = first.str.contains("^(#|```|$)") & pl.all_horizontal(other == "" for other in others)
    repeated_header = pl.col("value").str.strip_chars().str.to_lowercase() == "value"
    filler = suspects.filter(comment | repeated_header)["row"]
    return frame.filter(~pl.col("row").is_in(filler.implode()))
