"""`slice`: how slices that share only the database become one sweep in it.

Dashboards find a sweep's points at one time, and it has one `sweep` point. So each slice writes a point for
each of its hosts, and learns from the others' points what that time is and what they add to the counts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, get_args
from zlib import crc32

from bootmatrix.axes.interface import Outcome
from bootmatrix.outputs.influx.connection import Connection
from bootmatrix.outputs.influx.lines import SECOND, Field, batches, line, nanoseconds, tag_text
from bootmatrix.results.dataset import Sweep
from bootmatrix.results.records import BootRecord, Manifest
from bootmatrix.results.slices import terms
from bootmatrix.util.errors import InputError

_OUTCOMES = get_args(Outcome)
_COUNTS = (*_OUTCOMES, "missing")
_FIELDS = ("name", "terms", "seconds", "simulated")
_QUERY = 'SELECT * FROM "slice" WHERE "experiment" = $experiment AND "sweep" = $sweep AND time > 0'
_MOST_TERMS = 800
"""A text field holds this many checksums."""


@dataclass(frozen=True)
class Entry:
    """One host in one slice."""

    host: str
    time: int
    """When the slice began."""
    name: str
    terms: str
    """Checksums of what the slices must agree on, as SUBJECT:VALUE."""
    counts: dict[str, float]
    seconds: float
    simulated: bool
    start: str = ""
    """The time of the sweep's points, once the slice has written any."""

    @property
    def has_boots(self) -> bool:
        return any(self.counts[outcome] for outcome in _OUTCOMES)


class SliceRegistry:
    def __init__(self, sweep: Sweep, connection: Connection) -> None:
        self._manifest = sweep.manifest
        self._connection = connection
        self._own = {entry.host: entry for entry in _entries(sweep)}
        self._listed: list[Entry] = []
        self.can_read = True

    @property
    def elsewhere(self) -> list[Entry]:
        """The hosts of other slices. One that was begun twice counts where it booted, or else last began."""
        ranked = sorted(self._listed, key=lambda entry: (entry.has_boots, entry.time, entry.host))
        return list({entry.host: entry for entry in ranked if entry.host not in self._own}.values())

    def announce(self) -> None:
        """Raises InputError, with nothing written, if the database holds a slice that clashes with these."""
        self._read()
        self._refuse_clashes()
        self._write(start=None)

    def join(self, start: int) -> int:
        """Announces the slice and returns the time of the sweep's points: that in use, or the earliest."""
        self.announce()
        self._read()
        in_use = [int(entry.start) for entry in self._listed if entry.start]
        starts = (entry.time for entry in self._listed)
        start = min(
            in_use or [start, *(time for time in starts if time < nanoseconds(self._manifest.started))]
        )
        self._write(str(start))
        return start

    def totals(self) -> dict[str, Field]:
        """Returns the fields of the `sweep` point that all slices add to."""
        entries = [*self._own.values(), *self.elsewhere]
        began = min(nanoseconds(self._manifest.started), *(entry.time for entry in entries))
        ends = ((entry.time - began) / SECOND + entry.seconds for entry in entries if entry.has_boots)
        return {
            **{name: sum(entry.counts[name] for entry in entries) for name in _COUNTS},
            "seconds": max(ends, default=0),
            "simulated": any(entry.simulated for entry in entries),
        }

    def settle(self, start: int) -> None:
        """Corrects the `sweep` point, which may have replaced that of a slice that was pushed meanwhile."""
        written = self.totals()
        self._read()
        while (totals := self.totals()) != written:
            self._connection.write([line("sweep", {"experiment": self._manifest.name}, totals, start)])
            written = totals
            self._read()

    def _read(self) -> None:
        if self.can_read:
            rows = self._connection.query(
                _QUERY, experiment=tag_text(self._manifest.name), sweep=self._manifest.sweep
            )
            self._listed, self.can_read = list(map(_from_row, rows or [])), rows is not None

    def _write(self, start: str | None) -> None:
        """A field that is left out keeps the value that the server has."""
        lines = (_as_line(entry, self._manifest, start) for entry in self._own.values())
        for batch in batches(lines):
            self._connection.write(batch)

    def _refuse_clashes(self) -> None:
        """A slice that recorded nothing clashes with none, so it can be begun again."""
        names = {entry.name for entry in self._own.values()}
        own_terms = _as_terms(" ".join({entry.terms for entry in self._own.values()}))
        held = f"InfluxDB holds another slice of the sweep {self._manifest.sweep}"
        remedy = "Nothing was pushed. Give such runs different ids, or push this one to another bucket."
        for entry in (entry for entry in self._listed if entry.has_boots and entry.name not in names):
            if entry.host in self._own:
                raise InputError(
                    f"{entry.host} is recorded by two slices: {held}, which has it too. {remedy}"
                )
            if any(
                own_terms.get(subject, value) != value for subject, value in _as_terms(entry.terms).items()
            ):
                raise InputError(f"{held}, in which {entry.host} ran a different experiment. {remedy}")


def is_sliced(sweep: Sweep) -> bool:
    return any(each.manifest.slice for each in sweep.slices.values())


def _entries(sweep: Sweep) -> Iterator[Entry]:
    boots: dict[str, list[BootRecord]] = defaultdict(list)
    for boot in sweep.boots:
        boots[boot.host].append(boot)
    manifests = {each.manifest.slice: each.manifest for each in sweep.slices.values()}
    checksums = {name: _checksums(manifest) for name, manifest in manifests.items()}
    for host, each in sweep.slices.items():
        started, outcomes = each.manifest.started, Counter[str](boot.outcome for boot in boots[host])
        outcomes["missing"] = sweep.boots_due(host) - len(boots[host])
        states = [sweep.hosts[host].home, *(boot.observed for boot in boots[host])]
        yield Entry(
            host=tag_text(host),
            time=nanoseconds(started),
            name=each.manifest.slice,
            terms=checksums[each.manifest.slice],
            counts={name: outcomes[name] for name in _COUNTS},
            seconds=_seconds(boots[host], each.manifest),
            simulated=any(state and state.simulated for state in states),
        )


def _seconds(boots: Sequence[BootRecord], manifest: Manifest) -> float:
    return max(
        ((boot.started - manifest.started).total_seconds() + boot.seconds for boot in boots), default=0
    )


def _checksums(manifest: Manifest) -> str:
    pairs = list(terms(manifest).items())[:_MOST_TERMS]
    return " ".join(f"{crc32(subject.encode()):08x}:{crc32(value.encode()):08x}" for subject, value in pairs)


def _as_terms(checksums: str) -> dict[str, str]:
    return dict(pair.partition(":")[::2] for pair in checksums.split())


def _as_line(entry: Entry, manifest: Manifest, start: str | None) -> str:
    fields = {name: getattr(entry, name) for name in _FIELDS} | {"sweep": manifest.sweep, "start": start}
    return line("slice", {"experiment": manifest.name, "host": entry.host}, fields | entry.counts, entry.time)


def _from_row(row: dict[str, Any]) -> Entry:
    return Entry(
        **{name: row[name] for name in ("host", "time", *_FIELDS)},
        counts={name: row[name] for name in _COUNTS},
        start=row.get("start") or "",
    )
