"""Finding the header, and with it the separator, below any title or `sep=` line."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.results.table.columns import OPTIONAL, REQUIRED
from bootmatrix.util.errors import InputError
from bootmatrix.util.spelling import nearest

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 100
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
    """The offset of the byte after it."""

    @property
    def missing(self) -> list[str]:
        return [name for name in REQUIRED if name not in self.names]

    @property
    def known(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names) if name in REQUIRED + OPTIONAL}

    @property
    def others(self) -> dict[str, int]:
        """The columns that could tell measurements apart. A name that is taken gets its place added."""
        return {
            f"{name} ({position + 1})" if self.names.count(name) > 1 else name: position
            for position, name in enumerate(self.names)
            if name not in REQUIRED + OPTIONAL and not _COUNTER_OR_NOTE.fullmatch(name)
        }


def find_header(path: Path, data: bytes) -> Header:
    if not data or data.isspace():
        raise InputError(f"{path}: is empty. Check that it was saved or exported completely.")
    header = min(_possible_headers(data), key=lambda header: len(header.missing), default=None)
    needs = f"A sample table needs the columns {','.join(REQUIRED)}."
    if header is None or len(header.missing) > len(REQUIRED) - 2:
        raise InputError(
            f"{path}: neither a Phoronix Test Suite result nor a sample table: "
            f"no header in its first {_ROWS_ABOVE_HEADER} rows. {needs} "
            "Nor does it start with results of CrystalDiskMark or DiskSpd."
        )
    if header.missing:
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
