"""Results as people keep them in a spreadsheet, recognised only to say how to make a sample table."""

import re
from collections.abc import Sequence
from pathlib import Path

from bootmatrix.results.table.columns import KNOWN, REQUIRED
from bootmatrix.util.errors import InputError

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".fods", ".numbers")
HOW_TO_SAVE = (
    'Save the sheet as CSV (File, Save As, "CSV UTF-8" in Excel or "Text CSV" in LibreOffice), and name that '
    f"file. It needs one row for each sample, with the columns {','.join(REQUIRED)}."
)

_CONTAINER = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0|(\xef\xbb\xbf)?<\?xml")
_MARKS = (
    b"xl/workbook.",
    "Workbook".encode("utf-16-le"),
    b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet",
    b"urn:schemas-microsoft-com:office:spreadsheet",
)


def refuse_spreadsheet(path: Path, data: bytes) -> None:
    """The name alone proves nothing, since some programs call their text exports .xls."""
    if _CONTAINER.match(data) and (path.suffix.lower() in SUFFIXES or any(mark in data for mark in _MARKS)):
        raise InputError(f"{path}: is a spreadsheet file, which bootmatrix does not read. {HOW_TO_SAVE}")


_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,'\s]*(e[-+]?\d+)?(\s?[%a-zµ/]{1,8})?", re.IGNORECASE)
_MOST_NAMES = 3


def value_columns(names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Returns the unknown columns of a header that have numbers in the rows below it."""
    found = [
        name
        for place, name in enumerate(names)
        if name and name not in KNOWN
        if any(len(row) == len(names) and _NUMBER.fullmatch(row[place].strip()) for row in rows)
    ]
    # A config can be called 6.12, but a line with no name that we know is then more likely a sample.
    is_header = any(name in KNOWN for name in names) or not any(map(_NUMBER.fullmatch, found))
    return found if is_header else []


def how_to_reshape(columns: Sequence[str], kind: str) -> str:
    """`kind` is what the columns seem to stand for, such as config."""
    shown = ", ".join(map(repr, columns[:_MOST_NAMES])) + ", ..." * (len(columns) > _MOST_NAMES)
    return (
        f"seems to have one column for each {kind} ({shown}). Reshape it to one row for each value, with the "
        f"column's name under `{kind}` and the number under `value`: Unpivot Columns in Excel's Power Query "
        f'does that, and so does pandas.melt with var_name="{kind}". '
        f"A sample table needs the columns {','.join(REQUIRED)}."
    )
