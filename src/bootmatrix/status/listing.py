"""Listing many sweeps without parsing them, so that a year is quick and a damaged one hides no other."""

import contextlib
import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from bootmatrix.controller import Owner
from bootmatrix.results import MANIFEST
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.running import read_running

# A manifest gives its start before the experiment and the plan, which can take megabytes.
_HEAD_BYTES = 1024
_STARTED = re.compile(rb'"started":\s*"([^"]+)"')


@dataclass(frozen=True)
class Listed:
    folder: SweepFolder
    started: datetime
    """For a manifest that does not tell, when the folder last changed."""
    owner: Owner | None
    """The process that began the sweep and has not ended it."""
    is_alive: bool | None
    """None where the owner is on another controller, or in a container."""

    @property
    def is_running(self) -> bool:
        return self.is_alive is not False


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
    if (running := read_running(folder)) is None:
        return Listed(folder, _started(folder), owner=None, is_alive=False)
    return Listed(folder, _started(folder), running.owner, running.owner.is_alive())


def _started(folder: SweepFolder) -> datetime:
    with contextlib.suppress(OSError, ValueError, OverflowError), (folder.path / MANIFEST).open("rb") as file:
        if found := _STARTED.search(file.read(_HEAD_BYTES)) or _STARTED.search(file.read()):
            return datetime.fromisoformat(found[1].decode()).astimezone(UTC)
    return datetime.fromtimestamp(folder.path.stat().st_mtime, UTC)
