"""The table's columns, how a cell of each kind is read, and how datasets are written to read back alike."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import polars as pl

from bootmatrix.results.dataset import Dataset
from bootmatrix.results.remarks import write_exclusions

REQUIRED = ("host", "config", "round", "workload", "metric", "value", "unit", "better")
OPTIONAL = ("time", "sweep", "baseline", "primary", "indices", "group", "simulated", "config_order")
EXCLUSIONS = "exclusions"
"""Only an export of sweeps with exclusions has this column, and fills it in the first row of each."""
KNOWN = (*REQUIRED, *OPTIONAL, EXCLUSIONS)

# Text that already starts with apostrophes gets one more, so that reading can always take one off.
_FORMULA = re.compile(r"'*[=+\-@\s\uff1d\uff0b\uff0d\uff20]")
_INDEX_SEPARATOR = re.compile(r"[;,|]")
_DATE_FIRST = re.compile(r"(\d{4})([-/]?)(\d\d)\2(\d\d)(?!\d)")

# Spreadsheets save true and false in the language of their user.
_TRUE = {"true", "yes", "y", "x", "1", "1.0", "wahr", "vrai", "vero", "verdadero", "verdadeiro", "waar"}
_FALSE = {"false", "no", "n", "0", "0.0", "falsch", "faux", "falso", "onwaar"}


class CellError(ValueError):
    """The message continues a sentence that starts with the cell's content."""


def write_text(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def read_text(cell: str) -> str:
    text = unicodedata.normalize("NFC", cell.strip())
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def read_name(cell: str) -> str:
    if not (name := read_text(cell)):
        raise CellError("is empty. Fill in every row, or delete a row that is not a sample")
    return name


def read_count(cell: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,18})([.,]00?)?", cell.strip())):
        raise CellError("is not a whole number. Count 1, 2, 3 and so on")
    return int(match[1])


def read_better(cell: str) -> str:
    word = cell.strip().lower()
    if word not in ("higher", "lower"):
        raise CellError("does not say which way is better. Write higher or lower")
    return word


def read_flag(cell: str) -> bool | None:
    word = cell.strip().lower()
    if word and word not in _TRUE | _FALSE:
        raise CellError("is neither true nor false. Write one of those")
    return word in _TRUE if word else None


def read_time(cell: str) -> datetime | None:
    text = cell.strip().upper().removesuffix("UTC").strip()
    if not cell.strip():
        return None
    if _DATE_FIRST.match(text):
        with suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(text.replace("/", "-"))
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    raise CellError(
        "is not a time in ISO 8601. Write it like 2026-03-01T02:00:00Z, "
        "or rename the column to have it ignored"
    )


def write_indices(names: list[str]) -> str:
    plain = ";".join(names)
    return plain if read_indices(plain) == names else json.dumps(names, ensure_ascii=False)


def read_indices(text: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        names = json.loads(text)
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            return names
    return [name.strip() for name in _INDEX_SEPARATOR.split(text) if name.strip()]


_ROWS_AT_A_TIME = 50_000


def table_chunks(datasets: Sequence[Dataset]) -> Iterator[bytes]:
    """Returns the file in UTF-8, piece by piece."""
    has_exclusions = any(dataset.exclusions for dataset in datasets)
    yield ",".join(KNOWN if has_exclusions else REQUIRED + OPTIONAL).encode() + b"\n"
    for dataset in datasets:
        told = write_exclusions(dataset.exclusions) if dataset.exclusions else None
        for samples in dataset.samples.iter_slices(_ROWS_AT_A_TIME):
            rows = _rows(dataset, samples)
            if has_exclusions:
                cell = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(told, pl.String))
                rows, told = rows.with_columns(cell.alias(EXCLUSIONS)), None
            yield rows.write_csv(include_header=False, datetime_format="%Y-%m-%dT%H:%M:%S%.fZ").encode()


def _rows(dataset: Dataset, samples: pl.DataFrame) -> pl.DataFrame:
    indices = {
        workload: write_indices([name for name, members in dataset.indices.items() if workload in members])
        for workload in samples["workload"].unique()
    }
    rows = samples.with_columns(
        baseline=pl.lit(dataset.baseline),
        indices=pl.col("workload").replace_strict(indices),
        config_order=pl.col("config").replace_strict(dataset.configs, range(1, len(dataset.configs) + 1)),
    ).select(REQUIRED + OPTIONAL)
    # An empty text is written as a null, which needs no quotes.
    return rows.with_columns(
        column.replace_strict(
            {text: write_text(text) or None for text in column.unique()}, return_dtype=pl.String
        )
        for column in rows.select(pl.col(pl.String))
    )
