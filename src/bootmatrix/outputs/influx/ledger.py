"""What a database was given, and which of that is stale. A write-only token cannot ask the server."""

import hashlib
import json
import os
import re
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from bootmatrix.outputs.influx.lines import batches
from bootmatrix.outputs.influx.settings import Settings
from bootmatrix.results.dataset import Sweep
from bootmatrix.util.errors import InputError
from bootmatrix.util.record_files import draft_of, write_record

FOLDER = ".pushed"

_NO_POINTS = pl.DataFrame(schema={"series": pl.Categorical, "time": pl.Int64, "fields": pl.Categorical})
_SERIES = r"^(?:[^ \\]|\\+[^\\])+"
_VALUE = r'=(?:"(?:[^"\\]|\\.)*"|[^,]*)'


def points_of(lines: Iterable[str]) -> pl.DataFrame:
    """Returns the series key, the time and the names of the fields of each line. No value is kept."""
    parts = [_NO_POINTS]
    for batch in batches(lines):
        text = pl.Series(batch)
        series = text.str.extract(_SERIES, 0)
        fields = text.str.strip_prefix(series).str.replace(r" -?\d+$", "").str.replace_all(_VALUE, "")
        time = text.str.extract(r"-?\d+$", 0).cast(pl.Int64)
        points = pl.DataFrame({"series": series, "time": time, "fields": fields.str.strip_chars()})
        # Slices of a text keep all of it in memory, and categories hold each series once.
        parts.append(points.cast({pl.String: pl.Categorical}))
    return pl.concat(parts)


def home_of(settings: Settings) -> Path:
    """Returns where the ledgers lie of sources that have no folder of their own."""
    try:
        state = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser()
    except RuntimeError:
        raise InputError("this user has no home folder. Set XDG_STATE_HOME to a folder that lasts.") from None
    return state / "bootmatrix" / "pushed" / database_of(settings)


class Ledger:
    """Each folder holds Parquet files that are only added or removed, so two processes may share it."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._files: list[Path] = []
        self._noted: list[pl.DataFrame] = []
        self._held = 0
        self.problem = ""
        """Why a later push may not know all points. Such a problem does not stop this push."""

    @classmethod
    def of_sweep(cls, sweep: Sweep, settings: Settings) -> "Ledger":
        """The ledger lies with each slice, so that it moves with the results and serves whoever pushes."""
        folders = dict.fromkeys([sweep.folder.path, *(each.folder for each in sweep.slices.values())])
        return cls(
            [
                folder / FOLDER / database_of(settings)
                if os.access(folder, os.W_OK)
                else home_of(settings) / digest(str(folder.resolve()))
                for folder in folders
            ]
        )

    @classmethod
    def of_file(cls, name: str, settings: Settings) -> "Ledger":
        return cls([home_of(settings) / name])

    def read(self) -> pl.DataFrame:
        self._files = [file for folder in self._folders for file in folder.glob("*.parquet")]
        parts = [_NO_POINTS]
        for file in self._files:
            try:
                parts.append(pl.read_parquet(file.read_bytes()))
            except FileNotFoundError:
                # Another process has merged the files meanwhile.
                return self.read()
            except (OSError, pl.exceptions.PolarsError):
                self.problem = f"{file} could not be read"
        held = pl.concat(parts).unique()
        self._held = held.height
        return held

    def noted(self, lines: Iterable[str]) -> Iterator[str]:
        """Each line is on record before it is sent, so a push that breaks off leaves no unknown point."""
        for batch in batches(lines):
            self._noted.append(points_of(batch))
            self._files += self._add(self._noted[-1])
            yield from batch

    def settle(self, kept: pl.DataFrame) -> None:
        """Replaces the points that were read with those that were noted and those in `kept`."""
        if not self._noted and kept.height == self._held:
            return
        if len(self._add(pl.concat([kept, *self._noted]))) == len(self._folders):
            for file in self._files:
                # It may be another user's.
                with suppress(OSError):
                    file.unlink()

    def forget(self) -> None:
        self.settle(self.read().clear())

    def _add(self, points: pl.DataFrame) -> list[Path]:
        added = []
        for folder in self._folders:
            file = folder / f"{secrets.token_hex(8)}.parquet"
            draft = draft_of(file)
            try:
                folder.mkdir(parents=True, exist_ok=True)
                with draft.open("wb") as output:
                    points.write_parquet(output)
                added.append(draft.replace(file))
            except (OSError, pl.exceptions.PolarsError):
                self.problem = f"{folder} could not be written"
        return added


MARKER = ".pushed.json"
_DELETED = "deleted"


class _Marker(BaseModel):
    databases: dict[str, str] = {}
    """Maps the digest of a database's address to that of the record that it was given, or to _DELETED."""


def is_deleted(sweep: Sweep, settings: Settings) -> bool:
    """Says whether `push --delete` came last. The nightly job then leaves the sweep out."""
    return _read(sweep).databases.get(database_of(settings)) == _DELETED


def is_pushed(sweep: Sweep, settings: Settings) -> bool:
    """Says whether the database holds this sweep as it is now. A resume makes that false again."""
    return _read(sweep).databases.get(database_of(settings)) == _record(sweep)


def mark_pushed(sweep: Sweep, settings: Settings) -> None:
    _mark(sweep, settings, _record(sweep))


def mark_deleted(sweep: Sweep, settings: Settings) -> None:
    _mark(sweep, settings, _DELETED)


def unmark_deleted(sweep: Sweep, settings: Settings) -> None:
    if is_deleted(sweep, settings):
        _mark(sweep, settings, "")


def _mark(sweep: Sweep, settings: Settings, state: str) -> None:
    marker = _read(sweep)
    marker.databases[database_of(settings)] = state
    # Without its marker, a sweep on a full or read-only disk is only pushed once more.
    with suppress(OSError):
        write_record(sweep.folder.path / MARKER, marker)


def _read(sweep: Sweep) -> _Marker:
    try:
        return _Marker.model_validate_json((sweep.folder.path / MARKER).read_bytes())
    except (OSError, ValueError):
        return _Marker()


def database_of(settings: Settings) -> str:
    return digest([settings.url, settings.org, settings.bucket])


def _record(sweep: Sweep) -> str:
    boots = [boot.model_dump_json() for boot in sweep.boots]
    hosts = [[host.problem, host.restore_problem] for host in sweep.hosts.values()]
    return digest([boots, hosts, *sweep.curation.entries])


def digest(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


_POINT = ["series", "time"]
_TAG = re.compile(r"(?<!\\),(\w+)=((?:[^,]|(?<=\\),)+)")
GAP = 10**7
"""In nanoseconds, a boot's points lie closer together than this, and two sweeps much further apart."""
_MOST_NAMED = 5
_OF_ONE_BOOT = ("boot", "sample")
"""A range of these covers one boot whatever its tags, so it costs nothing to name the config too."""


@dataclass(frozen=True)
class Range:
    """The points of a measurement that have these tags, from `first` to `last` inclusive."""

    measurement: str
    tags: tuple[tuple[str, str], ...]
    first: int
    last: int


def stale_points(held: pl.DataFrame, wanted: pl.DataFrame) -> pl.DataFrame:
    """Returns the points that are withdrawn or lost a field. Writing a point again keeps its old fields."""
    old, new = (pl.col(name).cast(pl.String).str.split(",") for name in ("fields", "fields_right"))
    differing = held.join(wanted, [*_POINT, "fields"], "anti").join(wanted, _POINT, "left")
    is_stale = new.is_null() | (old.list.set_difference(new).list.len() > 0)
    return differing.filter(is_stale).select(held.columns)


def ranges(stale: pl.DataFrame) -> list[Range]:
    """A deletion is slow, so a range covers a whole host. Its good points must be written again."""
    times: dict[tuple[str, tuple[tuple[str, str], ...]], set[int]] = {}
    for series, of_series in stale.group_by("series").agg("time").iter_rows():
        measurement, tags = parsed(series)
        if "host" in tags:
            kept = ("experiment", "host", *["config"] * (measurement in _OF_ONE_BOOT))
            tags = {name: tags[name] for name in kept}
        times.setdefault((measurement, tuple(tags.items())), set()).update(of_series)
    found: list[Range] = []
    for subject, of_subject in sorted(times.items()):
        ordered = sorted(of_subject)
        first = ordered[0]
        for time, following in zip(ordered, [*ordered[1:], None], strict=True):
            if following is None or following - time > GAP:
                found.append(Range(*subject, first, time))
                first = following or 0
    return found


@lru_cache(maxsize=1 << 15)
def parsed(series: str) -> tuple[str, dict[str, str]]:
    """Returns the measurement and the tags of a series key."""
    tags = {name: re.sub(r"\\([, =])", r"\1", text) for name, text in _TAG.findall(series)}
    return series.partition(",")[0], tags


def described(stale: pl.DataFrame) -> str:
    """Returns a text such as "1 in boot, 15 in sample (skylake under off)"."""
    counts: Counter[str] = Counter()
    places = set()
    for series, count in stale.unique(_POINT).group_by("series").len().iter_rows():
        measurement, tags = parsed(series)
        counts[measurement] += count
        if "config" in tags:
            places.add(f"{tags['host']} under {tags['config']}")
    named = sorted(places)[:_MOST_NAMED] + ["others"] * (len(places) > _MOST_NAMED)
    sizes = ", ".join(f"{count:,} in {measurement}" for measurement, count in sorted(counts.items()))
    return f"{sizes} ({', '.join(named)})" if named else sizes
