"""Samples from any source, in the one shape that comparisons, reports and exports read."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bootmatrix.results.remarks import Exclusion, Note
from bootmatrix.workloads.readers.phoronix import Profile

if TYPE_CHECKING:
    from bootmatrix.axes.config import Share
    from bootmatrix.results.curation import Curation
    from bootmatrix.results.folder import SweepFolder
    from bootmatrix.results.records import BootRecord, HostRecord, Manifest
    from bootmatrix.results.slices import Slice


SAMPLE_SCHEMA = pl.Schema(
    {
        "sweep": pl.String(),
        "time": pl.Datetime("us", "UTC"),
        "host": pl.String(),
        "config": pl.String(),
        "round": pl.Int64(),
        "run": pl.Int64(),
        "workload": pl.String(),
        "metric": pl.String(),
        "value": pl.Float64(),
        "unit": pl.String(),
        "better": pl.String(),
        "primary": pl.Boolean(),
        "group": pl.String(),
        "simulated": pl.Boolean(),
    }
)

BOOT_KEY = ("sweep", "group", "host", "config", "round")

EXTENSION = pl.col("group").str.extract(r", extension ([0-9]{1,6})$").cast(pl.Int64).fill_null(0)
"""The number of the extension that a boot is from, or 0. It ends the group's name, so an export keeps it."""


@dataclass(frozen=True)
class Sweep:
    """All that a sweep's folder holds, failed boots included, but for what was excluded."""

    folder: SweepFolder
    manifest: Manifest
    hosts: dict[str, HostRecord]
    boots: list[BootRecord]
    """The boots' configs are named as in the samples, also where a second source made a name longer."""
    curation: Curation = field(kw_only=True)
    shares: dict[str, Share] = field(default_factory=dict)
    """The share of each config that splits the cost by mitigation, under its name in the manifest."""
    renamed: dict[tuple[str, str], str] = field(default_factory=dict)
    slices: dict[str, Slice] = field(default_factory=dict)
    """The slice of each host, which can lie in another folder than `folder`."""
    unreadable: list[str] = field(default_factory=list)
    """A note on each sweep that should have been read in place of this one, or with it, and could not be."""
    exclusions: dict[str, Exclusion] = field(default_factory=dict)
    """The exclusions that hold, by the name of their entry."""

    def boots_due(self, host: str) -> int:
        dropped = self.hosts[host].dropped if host in self.hosts else []
        return len(self.manifest.plan.hosts[host].boots) - len(dropped)

    def is_excluded(self, host: str, config: str, workload: str | None = None) -> bool:
        """Says whether exclusions took all that the host recorded of a config, or of its workload."""
        taken = [one for one in self.exclusions.values() if one.host == host]
        if not taken:
            return False
        left = [boot for boot in self.boots if boot.host == host and boot.applies]
        if own := [boot for boot in left if boot.config == config]:
            ran = (boot for boot in own if boot.outcome == "ok")
            is_taken = any(workload in boot.excluded for boot in own)
            return is_taken and not any(workload in boot.workloads for boot in ran)
        return not left or any(self.name_on(host, name) == config for one in taken for name in one.configs)

    def group_of(self, boot: BootRecord) -> str:
        plan = self.manifest.plan.hosts[boot.host]
        extension = plan.extension_of(boot.number)
        parts = [
            self.manifest.sweep,
            plan.groups.get(boot.config),
            f"extension {extension}" * bool(extension),
        ]
        return ", ".join(filter(None, parts))

    def name_on(self, host: str, config: str) -> str:
        """Returns what the samples call one of the manifest's configs."""
        return self.renamed.get((host, config), config)


@dataclass(frozen=True)
class Dataset:
    name: str
    samples: pl.DataFrame
    """One sample a row, in source order, with the columns of SAMPLE_SCHEMA.

    Only `time`, the start of the sweep, can be null, and every `value` is finite. `run` counts from 1
    within a boot and metric. Configs in one `group` were interleaved, so equal round numbers pair only
    within a group. Unless the dataset is a history, a config on a host belongs to a single sweep.
    """
    configs: list[str]
    """The configs in the order of the source. One whose boots all failed is here, but has no samples."""
    baseline: str
    indices: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    sweeps: list[Sweep] = field(default_factory=list)
    """There are no sweeps here for sample tables and the results of other tools."""
    profiles: dict[str, Profile] = field(default_factory=dict)
    """The profile of each workload, for results of the Phoronix Test Suite."""
    exclusions: list[Exclusion] = field(default_factory=list)
    """What was taken out of the samples and the sweeps. Each is among the warnings too."""
    notes: list[Note] = field(default_factory=list)
    description: str = ""

    @property
    def sweep_id(self) -> str:
        """The id of the first sweep, even if that has no samples yet."""
        return self.sweeps[0].manifest.sweep if self.samples.is_empty() else str(self._first("sweep"))

    @property
    def time(self) -> datetime | None:
        """The start of the first sweep."""
        return self.sweeps[0].manifest.started if self.samples.is_empty() else self._first("time")

    def _first(self, column: str) -> Any:
        # A column of one value is stored once, until all of it is asked for.
        return self.samples.head(1)[column][0]


def as_samples(stretches: pl.DataFrame, values: pl.Series) -> pl.DataFrame:
    """Each row of `stretches` has all columns but `run` and `value`, and labels the next `length` values."""
    offset = _runs_so_far(stretches) - stretches["length"].cast(pl.Int64).cum_sum()
    labels = stretches.select(*(name for name in SAMPLE_SCHEMA if name not in ("run", "value")), run=offset)
    positions = np.repeat(np.arange(stretches.height, dtype=np.uint32), stretches["length"].to_numpy())
    changing = varying_columns(labels.drop("run")).columns
    # A literal is stored once, however many rows it labels.
    constants = [
        pl.lit(column.first(), SAMPLE_SCHEMA[column.name]).alias(column.name)
        for column in labels.drop("run", *changing).head(1)
    ]
    return (
        labels.select("run", *changing)
        .cast({name: SAMPLE_SCHEMA[name] for name in changing})[pl.Series(positions)]
        .with_columns(*constants, run=pl.col("run") + pl.int_range(1, pl.len() + 1), value=values)
        .select(SAMPLE_SCHEMA.names())
    )


def _runs_so_far(stretches: pl.DataFrame) -> pl.Series:
    """A stretch goes on counting where an earlier one of the same boot and metric stopped."""
    lengths = stretches["length"].cast(pl.Int64)
    first_rows, kind = number_rows(stretches.select(*BOOT_KEY, "workload", "metric"))
    if len(first_rows) == stretches.height:
        return lengths
    # A window is slow over many small groups, so it gets only the few that have a second stretch.
    repeated = np.flatnonzero(np.bincount(kind)[kind] > 1)
    counted = pl.DataFrame({"length": lengths, "kind": kind})[repeated].select(
        pl.col("length").cum_sum().over("kind")
    )
    return lengths.clone().scatter(repeated, counted.to_series())


def numbered_runs(samples: pl.DataFrame) -> pl.DataFrame:
    """Adds `run` to samples that have every other column, and puts the columns in order."""
    return as_samples(samples.with_columns(length=1), samples["value"])


def name_of(file: Path) -> str:
    """Returns a name for the samples of a file that gives them none."""
    return file.stem.encode(errors="surrogateescape").decode(errors="replace")


_Numbers = NDArray[np.int64]
_LARGEST_TABLE = 1_000_000


class RowNumbers(NamedTuple):
    """The distinct rows of a table, numbered in the order in which they first occur."""

    first_rows: _Numbers
    of_row: _Numbers


def number_rows(labels: pl.DataFrame) -> RowNumbers:
    """Tells rows apart by number, which is far quicker than by text. No column may hold floats."""
    keys = _keys(labels)
    if not keys.any():
        return RowNumbers(keys[:1], keys)
    rows = np.arange(len(keys))
    table = np.full(keys.max() + 1, len(keys))
    np.minimum.at(table, keys, rows)
    first_rows = np.sort(table[table < len(keys)])
    table[keys[first_rows]] = rows[: len(first_rows)]
    return RowNumbers(first_rows, table[keys])


def varying_columns(labels: pl.DataFrame) -> pl.DataFrame:
    """Drops the columns that are the same in all rows, which most are."""
    if labels.is_empty():
        return labels.drop(labels.columns)
    ends = zip(labels.columns, labels.row(0), labels.row(-1), strict=True)
    alike = [name for name, first, last in ends if first == last]
    if not alike:
        return labels
    are_constant = labels.select(pl.col(alike).eq_missing(pl.col(alike).first()).all()).row(0)
    return labels.drop(compress(alike, are_constant))


def stretch_starts(labels: pl.DataFrame) -> _Numbers:
    """Returns the first row, and each that differs from the row above."""
    is_start = np.zeros(labels.height, dtype=bool)
    is_start[:1] = True
    if changes := [column[1:].ne_missing(column[:-1]) for column in varying_columns(labels)]:
        is_start[1:] = pl.DataFrame(changes).select(pl.any_horizontal(pl.all())).to_series().to_numpy()
    return np.flatnonzero(is_start)


def _keys(labels: pl.DataFrame) -> _Numbers:
    """Returns a number for each row, small enough to index a table, and equal only where the rows are."""
    keys = np.zeros(labels.height, dtype=np.int64)
    for column in varying_columns(labels):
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
