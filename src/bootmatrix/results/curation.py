"""What people add to a sweep's record, and the one place that takes excluded boots out of it.

Each entry is a file of its own that is never changed. So no lock is needed, which a network file system may
not offer, and folders that are copied together lose nothing. An undo names what it takes back, so neither the
order of the entries nor any controller's clock decides what is excluded.
"""

import os
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from pydantic import AwareDatetime, BaseModel, Field

from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.records import BootRecord, HostRecord, Manifest
from bootmatrix.results.remarks import Exclusion, Note
from bootmatrix.util.controller import Owner
from bootmatrix.util.record_files import write_record


class Choice(BaseModel, frozen=True):
    """The options of `exclude`. One that was not given is None, and stands for all."""

    host: str
    config: str | None = None
    round: int | None = None
    workload: str | None = None

    def has(self, boot: BootRecord) -> bool:
        return self.config in (None, boot.config) and self.round in (None, boot.round)


class Entry(BaseModel):
    kind: Literal["exclusion", "undo", "note", "description"]
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    by: str = Field(default_factory=lambda: str(Owner.of(os.getpid())))
    text: str = ""
    """The reason, the note or the description."""
    choice: Choice | None = None
    """The `host`, `config`, `round` and `workload` that `exclude` was given."""
    boots: dict[int, AwareDatetime] = {}
    """The start of each excluded boot, by its number. A boot that is made again has another start."""
    undoes: dict[str, list[int]] = {}
    """The numbers of the boots that are put back, by the name of their exclusion's entry."""

    @property
    def stamp(self) -> str:
        return f"{self.time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"

    @property
    def workload(self) -> str | None:
        return self.choice.workload if self.choice else None

    def exclusion(self, sweep: str, boots: Sequence[BootRecord]) -> Exclusion:
        """Describes the exclusion of these boots, which are of one host."""
        return Exclusion(
            sweep=sweep,
            host=boots[0].host,
            boots=len(boots),
            failed=sum(_has_failed(boot, self.workload) for boot in boots),
            configs=sorted({boot.config for boot in boots}),
            rounds=sorted({boot.round for boot in boots}),
            workload=self.workload,
            why=self.text,
            by=self.by,
            time=self.stamp,
        )


def _has_failed(boot: BootRecord, workload: str | None) -> bool:
    record = boot.workloads.get(workload) if workload else boot
    return record is None or record.outcome in ("failed", "rejected")


class Counted(NamedTuple):
    """A host's record as every reader takes it: as if the excluded boots had never been due."""

    record: HostRecord
    boots: list[BootRecord]
    exclusions: dict[str, Exclusion]
    """The exclusions that hold, by the name of their entry."""


@dataclass(frozen=True)
class Curation:
    entries: dict[str, Entry] = field(default_factory=dict)
    """The entries by name, oldest first."""
    problems: list[str] = field(default_factory=list)
    """A warning for each entry that cannot be read."""

    def description(self, manifest: Manifest) -> str:
        later = [entry.text for entry in self.entries.values() if entry.kind == "description"]
        return later[-1] if later else str(manifest.experiment.get("description") or "")

    def notes(self, sweep: str) -> dict[str, Note]:
        return {
            name: Note(sweep, entry.text, entry.by, entry.stamp)
            for name, entry in self.entries.items()
            if entry.kind == "note"
        }

    def excluded(self, boots: Sequence[BootRecord]) -> dict[str, list[BootRecord]]:
        """Returns those of a host's boots that each entry still excludes."""
        undone = {
            (name, number)
            for entry in self.entries.values()
            for name, numbers in entry.undoes.items()
            for number in numbers
        }
        return {
            name: [
                boot
                for boot in boots
                if (entry.choice.host, entry.boots.get(boot.number)) == (boot.host, boot.started)
                and (name, boot.number) not in undone
            ]
            for name, entry in self.entries.items()
            if entry.kind == "exclusion" and entry.choice
        }

    def apply(self, sweep: str, record: HostRecord, journal: Iterable[BootRecord]) -> Counted:
        """A boot that was recorded twice counts as its last record, and one that was excluded twice, once."""
        boots = {boot.number: boot for boot in journal}
        excluded, dropped, exclusions = self.excluded(list(boots.values())), set(), {}
        for name in sorted(excluded, key=lambda name: self.entries[name].workload is not None):
            workload = self.entries[name].workload
            left = (boots[boot.number] for boot in excluded[name] if boot.number in boots)
            taken = [boot for boot in left if workload not in boot.excluded]
            for boot in taken:
                if workload:
                    boots[boot.number] = _without(boot, workload)
                else:
                    dropped.add(boots.pop(boot.number).number)
            if taken:
                exclusions[name] = self.entries[name].exclusion(sweep, taken)
        record = record.model_copy(update={"dropped": sorted({*record.dropped, *dropped})})
        return Counted(record, list(boots.values()), dict(sorted(exclusions.items())))


def _without(boot: BootRecord, workload: str) -> BootRecord:
    others = {name: record for name, record in boot.workloads.items() if name != workload}
    return boot.model_copy(update={"workloads": others, "excluded": [*boot.excluded, workload]})


def read_curation(*folders: SweepFolder) -> Curation:
    """Several folders hold slices of one sweep. A bad entry is a warning, so it stops no running sweep."""
    entries, problems = {}, []
    for folder in (folder.curation_folder for folder in folders):
        try:
            # Unlike a glob, this tells of a folder that may not be read.
            files = sorted(each for each in folder.iterdir() if each.match("[!.]*.json"))
        except FileNotFoundError:
            continue
        except OSError:
            problems.append(_unreadable(folder))
            continue
        for file in files:
            try:
                entries[file.stem] = Entry.model_validate_json(file.read_bytes())
            except (OSError, ValueError):
                problems.append(_unreadable(file))
    return Curation(dict(sorted(entries.items())), problems)


def _unreadable(path: os.PathLike[str]) -> str:
    return (
        f"{path} is damaged or cannot be read, so an exclusion, an undo or a note is ignored. "
        "Check its permissions, or restore it from a copy"
    )


def append_entry(folder: SweepFolder, entry: Entry) -> None:
    """The count in its name orders it after those that are there, and the rest is its own."""
    place = len(list(folder.curation_folder.glob("[!.]*.json"))) + 1
    write_record(folder.curation_folder / f"{place:05}-{secrets.token_hex(6)}.json", entry)


def record_description(folder: SweepFolder, description: str) -> None:
    """Keeps the description of a resume or a later slice, if it is new."""
    if description != read_curation(folder).description(folder.read_first_manifest()):
        append_entry(folder, Entry(kind="description", text=description))
