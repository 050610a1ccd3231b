"""A sweep's folder: where each record lives, and how it is written and read."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from pydantic import ValidationError

from bootmatrix.errors import InputError
from bootmatrix.record_files import file_name, sync_folder, write_record
from bootmatrix.results import MANIFEST
from bootmatrix.results.records import FORMAT_VERSION, BootRecord, HostRecord, Manifest
from bootmatrix.results.slices import Slice, merged

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Journal:
    boots: list[BootRecord]
    damaged_lines: list[int]


@dataclass(frozen=True)
class SweepFolder:
    path: Path
    run: str = ""
    """Tells the working files of one process from those of other slices that share the folder."""

    @property
    def experiment_file(self) -> Path:
        """A copy of the file that the user wrote."""
        return self.path / "experiment.yml"

    @property
    def report_file(self) -> Path:
        return self.path / "report.html"

    @property
    def running_file(self) -> Path:
        """Names the process that runs the sweep. One that was killed leaves it behind."""
        return self.path / f".running{self.run}.json"

    @property
    def reserve_file(self) -> Path:
        return self.path / f".reserve{self.run}"

    def runs(self) -> list["SweepFolder"]:
        """This folder as each process sees it that has a note in it."""
        notes = sorted(self.path.glob(".running*.json"))
        return [SweepFolder(self.path, note.stem.removeprefix(".running")) for note in notes]

    def slice_file(self, name: str) -> Path:
        return self.path / "slices" / f"{file_name(name)}.json"

    def host_folder(self, host: str) -> Path:
        return self.path / "hosts" / file_name(host)

    def journal_file(self, host: str) -> Path:
        return self.host_folder(host) / "journal.jsonl"

    def output_file(self, boot: BootRecord, workload: str) -> Path:
        boot_folder = f"{boot.number:03}-{_short_file_name(boot.config)}"
        return self.host_folder(boot.host) / "output" / boot_folder / f"{_short_file_name(workload)}.txt"

    def write_manifest(self, manifest: Manifest) -> None:
        """Of one slice. Copying folders together keeps one manifest.json, so each has a second file."""
        file = self.path / MANIFEST
        if manifest.slice:
            write_record(self.slice_file(manifest.slice), manifest)
        if not manifest.slice or not file.exists() or _read_manifest(file).slice == manifest.slice:
            write_record(file, manifest)

    def read_manifest(self) -> Manifest:
        """Of all its slices together."""
        return merged(self.read_slices())

    def read_first_manifest(self) -> Manifest:
        """Enough to name and date the sweep."""
        return _read_manifest(self.path / MANIFEST)

    def read_slices(self) -> list[Slice]:
        files = sorted(self.path.glob("slices/[!.]*.json"))
        # A slice that starts puts its own file there first.
        if not files or (self.path / MANIFEST).exists():
            files.insert(0, self.path / MANIFEST)
        slices: dict[Path, Slice] = {}
        for file in files:
            if file not in slices and (file.name == MANIFEST or file.exists()):
                manifest = _read_manifest(file)
                slices.setdefault(self.slice_file(manifest.slice), Slice(self.path, file, manifest))
        return list(slices.values())

    def manifest_of(self, host: str) -> Manifest:
        """That of the host's slice, whatever is wrong between the others."""
        return next(each.manifest for each in self.read_slices() if host in each.manifest.plan.hosts)

    def write_host(self, record: HostRecord) -> None:
        write_record(self.host_folder(record.host) / "host.json", record)

    def read_host(self, host: str) -> HostRecord:
        file = self.host_folder(host) / "host.json"
        if not file.exists():
            return HostRecord(host=host)
        try:
            return HostRecord.model_validate_json(file.read_bytes())
        except ValidationError as error:
            raise InputError(f"{file}: damaged. Restore it from a copy, or delete it.") from error

    def append_boot(self, boot: BootRecord) -> None:
        file = self.journal_file(boot.host)
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a+b", buffering=0) as journal:
            size = journal.tell()
            # A line torn by a crash must not swallow this one.
            torn = size > 0 and os.pread(journal.fileno(), 1, size - 1) != b"\n"
            rest = b"\n" * torn + boot.model_dump_json().encode() + b"\n"
            try:
                while rest:
                    rest = rest[journal.write(rest) :]
                os.fsync(journal.fileno())
            except OSError:
                # So that a second try cannot double the boot.
                journal.truncate(size)
                raise
        sync_folder(file.parent)

    def read_journal(self, host: str) -> Journal:
        file = self.journal_file(host)
        journal = Journal([], [])
        lines = file.read_bytes().split(b"\n") if file.exists() else []
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            try:
                journal.boots.append(BootRecord.model_validate_json(line))
            except ValidationError:
                journal.damaged_lines.append(number)
        return journal


def find_sweeps(folder: Path) -> list[SweepFolder]:
    """The sweeps in a sweep's, an experiment's or the whole results folder, oldest first."""
    for pattern in (MANIFEST, f"*/{MANIFEST}", f"*/*/{MANIFEST}"):
        if sweeps := [SweepFolder(file.parent) for file in folder.glob(pattern)]:
            return sorted(sweeps, key=lambda sweep: sweep.read_first_manifest().started)
    return []


def _read_manifest(file: Path) -> Manifest:
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT_VERSION:
            raise InputError(
                f"{file}: results format {stored['format']} is newer than this release reads "
                f"({FORMAT_VERSION}). Upgrade bootmatrix."
            )
        return Manifest.model_validate(stored)
    except OSError as error:
        raise InputError(f"{file}: cannot be read ({error.strerror}). Check the path.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file}: damaged, or not a sweep's manifest. Restore it from a copy.") from error


def _short_file_name(name: str) -> str:
    """A name made of many axes, or of a whole command, can be longer than a file system allows."""
    encoded = file_name(name)
    return (
        encoded
        if len(encoded) <= _LONGEST_NAME
        else f"{encoded[:_LONGEST_NAME]}-{crc32(encoded.encode()):08x}"
    )
