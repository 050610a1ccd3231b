"""A sweep's folder: where each record lives, and how it is written and read.

Secrets are taken out on reading too, since earlier releases stored them.
"""

import contextlib
import heapq
import itertools
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar
from zlib import crc32

from pydantic import ValidationError

from bootmatrix.experiment.plan import Extension
from bootmatrix.results import MANIFEST
from bootmatrix.results.records import FORMAT_VERSION, BootRecord, HostRecord, Manifest
from bootmatrix.results.slices import Slice, merged
from bootmatrix.util.errors import InputError
from bootmatrix.util.record_files import file_name, sync_folder, write_record

_T = TypeVar("_T")


@dataclass(frozen=True)
class Start:
    """When a sweep began: by the clock, and among the sweeps that were there before it."""

    folder: Path
    time: datetime
    follows: Sequence[str] = ()
    """The earlier sweeps, as `SWEEP` in the same experiment's folder, and else as `EXPERIMENT/SWEEP`."""


def in_order(sweeps: Iterable[_T], start_of: Callable[[_T], Start]) -> list[_T]:
    """Sorts oldest first. A clock can jump, so it decides only where no sweep says what it follows."""
    dated = sorted(((start_of(each), each) for each in sweeps), key=lambda at: (at[0].time, at[0].folder))
    places = defaultdict(list)
    for place, (start, _) in enumerate(dated):
        places[start.folder.parent.name, start.folder.name].append(place)
    awaited: dict[int, set[int]] = {}
    followers = defaultdict(list)
    for place, (start, _) in enumerate(dated):
        names = (name.rpartition("/") for name in start.follows)
        keys = ((experiment or start.folder.parent.name, sweep) for experiment, _, sweep in names)
        awaited[place] = {earlier for key in keys for earlier in places.get(key, [])} - {place}
        for earlier in awaited[place]:
            followers[earlier].append(place)
    ready = [place for place, earlier in awaited.items() if not earlier]
    ordered = []
    while awaited:
        # An id that was deleted and given again can close a circle, which the clock then breaks.
        place = heapq.heappop(ready) if ready else min(awaited)
        del awaited[place]
        ordered.append(dated[place][1])
        for later in (later for later in followers[place] if later in awaited):
            awaited[later].remove(place)
            if not awaited[later]:
                heapq.heappush(ready, later)
    return ordered


def to_follow(new: Start, earlier: Sequence[Start]) -> list[str]:
    """Returns which of the `earlier` sweeps, given oldest first, a new manifest should say that it follows.

    Those are the newest of all, the newest of its experiment, and each that the clock would put after it.
    So the order holds whichever sweeps are deleted later.
    """
    own = [each for each in earlier if each.folder.parent == new.folder.parent]
    followed = [*(each for each in earlier if each.time >= new.time), *own[-1:], *earlier[-1:]]
    names = (f"{each.folder.parent.name}/{each.folder.name}" for each in followed)
    return list(dict.fromkeys(name.removeprefix(f"{new.folder.parent.name}/") for name in names))


_LONGEST_NAME = 200
# A manifest dates its sweep before it gives the experiment and the plan, which can take megabytes.
_HEAD_BYTES = 1024
_WHOLE_HEAD = re.compile(rb'"started".*"experiment"', re.DOTALL)
_STARTED = re.compile(rb'"started":\s*"([^"]+)"')
_FOLLOWS = re.compile(rb'"follows":\s*(\[(?:\s*"(?:[^"\\]|\\.)*",?)*\s*\])')


@dataclass(frozen=True)
class Journal:
    boots: list[BootRecord]
    damaged_lines: list[int]


@dataclass(frozen=True)
class SweepFolder:
    path: Path
    run: str = ""
    """The run's name tells its working files from those of other slices that share the folder."""

    @property
    def experiment_file(self) -> Path:
        """A copy of the file that the user wrote."""
        return self.path / "experiment.yml"

    @property
    def report_file(self) -> Path:
        return self.path / "report.html"

    @property
    def curation_folder(self) -> Path:
        return self.path / "curation"

    @property
    def running_file(self) -> Path:
        """The file that names the process which runs the sweep. One that was killed leaves it behind."""
        return self.path / f".running{self.run}.json"

    @property
    def reserve_file(self) -> Path:
        return self.path / f".reserve{self.run}"

    def runs(self) -> list["SweepFolder"]:
        """Returns this folder as it is seen by each process that has a note in it."""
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
        """Writes a slice's manifest twice, since copying folders together keeps only one manifest.json."""
        file = self.path / MANIFEST
        if manifest.slice:
            write_record(self.slice_file(manifest.slice), manifest)
        if not manifest.slice or not file.exists() or _read_manifest(file).slice == manifest.slice:
            write_record(file, manifest)

    def read_manifest(self) -> Manifest:
        """Returns the manifests of all slices as one."""
        return merged(self.read_slices())

    def read_first_manifest(self) -> Manifest:
        """Returns one slice's manifest, which is enough to name and date the sweep."""
        return _read_manifest(self.path / MANIFEST)

    def read_start(self) -> Start:
        """Parses no record whole, so that a year of sweeps is quick to list and a damaged one has a place."""
        path = self.path.absolute()
        for file in self._dated_files():
            with contextlib.suppress(OSError, ValueError, OverflowError), file.open("rb") as opened:
                text = opened.read(_HEAD_BYTES)
                text += b"" if _WHOLE_HEAD.search(text) else opened.read()
                if started := _STARTED.search(text):
                    follows = _FOLLOWS.search(text)
                    time = datetime.fromisoformat(started[1].decode()).astimezone(UTC)
                    return Start(path, time, json.loads(follows[1]) if follows else [])
        return Start(path, datetime.fromtimestamp(path.stat().st_mtime, UTC))

    def _dated_files(self) -> Iterator[Path]:
        yield self.path / MANIFEST
        yield from sorted(self.path.glob("slices/[!.]*.json"))
        yield from sorted(self.path.glob("hosts/*/journal.jsonl"))

    @property
    def has_boots(self) -> bool:
        return any(file.stat().st_size for file in self.path.glob("hosts/*/journal.jsonl") if file.exists())

    def why_empty(self) -> str:
        """Returns the note for a sweep that is passed over since it has no boots."""
        records = map(self.read_host, self.read_manifest().plan.hosts)
        causes = [f"{each.host}: {' '.join(each.problem.split())}" for each in records if each.problem]
        more = f" `bootmatrix status` has the causes for {len(causes) - 1} more." * (len(causes) > 1)
        cause = f"{causes[0].rstrip('.')}.{more}" if causes else "It is still running, or was stopped."
        return f"the newer sweep {self.path.absolute().name} has no boots, and was passed over. {cause}"

    def read_slices(self) -> list[Slice]:
        """Returns each manifest with all that its hosts' extensions add to it."""
        slices = self.read_slices_as_begun()
        for manifest in (each.manifest for each in slices):
            for host in manifest.plan.hosts:
                self._extend(manifest, host)
        return slices

    def extension_file(self, host: str, number: int) -> Path:
        return self.host_folder(host) / f"extension-{number}.json"

    def _extend(self, manifest: Manifest, host: str) -> None:
        for number in itertools.count(1):
            file = self.extension_file(host, number)
            try:
                extension = Extension.model_validate_json(file.read_bytes())
            except (FileNotFoundError, NotADirectoryError):
                return
            except OSError as error:
                raise _unreadable(file, error) from error
            except ValidationError as error:
                raise InputError(f"{file}: damaged. Restore it from a copy.") from error
            if extension.first_boot != len(manifest.plan.hosts[host].boots) + 1:
                raise InputError(f"{file}: does not go on from this sweep's plan. Restore it from a copy.")
            manifest.extend(host, extension)

    def read_slices_as_begun(self) -> list[Slice]:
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
        """Returns the manifest of the host's slice, whatever is wrong between the others."""
        return next(each.manifest for each in self.read_slices() if host in each.manifest.plan.hosts)

    def write_host(self, record: HostRecord) -> None:
        write_record(self.host_folder(record.host) / "host.json", record.without_secrets())

    def read_host(self, host: str) -> HostRecord:
        file = self.host_folder(host) / "host.json"
        try:
            return HostRecord.model_validate_json(file.read_bytes()).without_secrets()
        except FileNotFoundError:
            return HostRecord(host=host)
        except OSError as error:
            raise _unreadable(file, error) from error
        except ValidationError as error:
            raise InputError(f"{file}: damaged. Restore it from a copy, or delete it.") from error

    def append_boot(self, boot: BootRecord) -> None:
        file = self.journal_file(boot.host)
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a+b", buffering=0) as journal:
            size = journal.tell()
            # A line torn by a crash must not swallow this one.
            torn = size > 0 and os.pread(journal.fileno(), 1, size - 1) != b"\n"
            rest = b"\n" * torn + boot.without_secrets().model_dump_json().encode() + b"\n"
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
        try:
            lines = file.read_bytes().split(b"\n")
        except FileNotFoundError:
            return journal
        except OSError as error:
            raise _unreadable(file, error) from error
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            try:
                journal.boots.append(BootRecord.model_validate_json(line).without_secrets())
            except ValidationError:
                journal.damaged_lines.append(number)
        if stranger := next((boot.host for boot in journal.boots if boot.host != host), None):
            raise InputError(f"{file}: has boots of {stranger}, not of {host}. Restore it from a copy.")
        return journal


def find_sweeps(folder: Path) -> list[SweepFolder]:
    """Returns all sweeps in or under a folder, oldest first, damaged or not."""
    return in_order(unordered_sweeps(folder), SweepFolder.read_start)


def unordered_sweeps(folder: Path, depth: int = 2) -> list[SweepFolder]:
    sweep = SweepFolder(folder)
    has_lost_manifest = os.path.lexists(folder / "hosts") and os.path.lexists(sweep.experiment_file)
    if os.path.lexists(folder / MANIFEST) or has_lost_manifest:
        return [sweep]
    inner = folder.glob("*/") if depth else ()
    return [each for path in inner for each in unordered_sweeps(path, depth - 1)]


def free_paths(sweeps_folder: Path, started: datetime) -> Iterator[Path]:
    """Yields unused paths for a new sweep. A clock that was set back can repeat an earlier sweep's time."""
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (sweeps_folder / f"{started:%Y%m%d-%H%M%S}{suffix}" for suffix in suffixes)
    return (path for path in paths if not os.path.lexists(path))


def require_match(folder: SweepFolder, manifest: Manifest, boots: Iterable[BootRecord]) -> None:
    """Raises InputError for a boot that the manifest does not describe."""
    for boot in boots:
        if (plan := manifest.plan.hosts.get(boot.host)) and boot.number > len(plan.boots):
            lost = folder.extension_file(boot.host, len(plan.extensions) + 1)
            raise InputError(
                f"{folder.journal_file(boot.host)}: has more boots than were planned. "
                f"If the sweep was extended, restore {lost.name} beside it from a copy."
            )
        unknown = [f"the config {boot.config}"] * (boot.config not in manifest.configs) + [
            f"{workload} {metric}"
            for workload, record in boot.workloads.items()
            if boot.outcome == record.outcome == "ok"
            for metric in record.samples
            if metric not in manifest.metrics.get(workload, {}) and metric not in record.metrics
        ]
        if unknown:
            raise InputError(
                f"{folder.journal_file(boot.host)}: has a boot with {unknown[0]}, which the manifest "
                "does not describe. Check that both files are from the same sweep."
            )


def _read_manifest(file: Path) -> Manifest:
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT_VERSION:
            raise InputError(
                f"{file}: results format {stored['format']} is newer than this release reads "
                f"({FORMAT_VERSION}). Upgrade bootmatrix."
            )
        manifest = Manifest.model_validate(stored)
    except OSError as error:
        raise _unreadable(file, error) from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise _damaged(file) from error
    configs = manifest.experiment.get("configs")
    has_configs = isinstance(configs, dict) and all(isinstance(each, dict) for each in configs.values())
    if not has_configs or manifest.baseline not in manifest.configs:
        raise _damaged(file)
    return manifest


def _damaged(file: Path) -> InputError:
    return InputError(f"{file}: damaged, or not a sweep's manifest. Restore it from a copy.")


def _unreadable(file: Path, error: OSError) -> InputError:
    return InputError(f"{file}: cannot be read ({error.strerror}). Check it and its permissions.")


def _short_file_name(name: str) -> str:
    """A name made of many axes, or of a whole command, can be longer than a file system allows."""
    encoded = file_name(name)
    return (
        encoded
        if len(encoded) <= _LONGEST_NAME
        else f"{encoded[:_LONGEST_NAME]}-{crc32(encoded.encode()):08x}"
    )
