"""Listing many sweeps without parsing them, so that a year is quick and a damaged one hides no other."""

import contextlib
import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from bootmatrix.errors import InputError
from bootmatrix.results import MANIFEST
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.running import Running, all_running

# A manifest gives its start before the experiment and the plan, which can take megabytes.
_HEAD_BYTES = 1024
_STARTED = re.compile(rb'"started":\s*"([^"]+)"')


@dataclass(frozen=True)
class Run:
    """A process that began the sweep, or a slice of it, and has not ended it."""

    note: Running
    is_alive: bool | None
    """None where it is on another controller, or in a container."""


@dataclass(frozen=True)
class Listed:
    folder: SweepFolder
    started: datetime
    """For a manifest that does not tell, when the folder last changed."""
    runs: list[Run]

    @property
    def is_running(self) -> bool:
        return any(run.is_alive is not False for run in self.runs)

    def is_running_on(self, host: str) -> bool:
        """False for a host of a slice that has ended while others go on."""
        live = [run.note for run in self.runs if run.is_alive is not False]
        if not all(note.slices for note in live):
            return True
        return any(self._slices.get(host) in note.slices for note in live)

    @cached_property
    def _slices(self) -> dict[str, str]:
        try:
            manifests = [each.manifest for each in self.folder.read_slices()]
        except InputError:
            return {}
        return {host: manifest.slice for manifest in manifests for host in manifest.plan.hosts}


def list_sweeps(results: Path) -> list[Listed]:
    """Of a sweep's, an experiment's or the whole results folder, newest first."""
    listed = [_listed(SweepFolder(path)) for path in _sweeps_in(results, depth=2)]
    return sorted(listed, key=lambda sweep: (sweep.started, sweep.folder.path), reverse=True)


def _sweeps_in(path: Path, depth: int) -> list[Path]:
    has_lost_manifest = os.path.lexists(path / "hosts") and os.path.lexists(SweepFolder(path).experiment_file)
    if os.path.lexists(path / MANIFEST) or has_lost_manifest:
        return [path]
    return [sweep for inner in path.glob("*/") for sweep in _sweeps_in(inner, depth - 1)] if depth else []


def _listed(folder: SweepFolder) -> Listed:
    runs = [Run(note, note.owner.is_alive()) for note in all_running(folder).values()]
    return Listed(folder, _started(folder), runs)


def _started(folder: SweepFolder) -> datetime:
    with contextlib.suppress(OSError, ValueError, OverflowError), (folder.path / MANIFEST).open("rb") as file:
        if found := _STARTED.search(file.read(_HEAD_BYTES)) or _STARTED.search(file.read()):
            return datetime.fromisoformat(found[1].decode()).astimezone(UTC)
    return datetime.fromtimestamp(folder.path.stat().st_mtime, UTC)
