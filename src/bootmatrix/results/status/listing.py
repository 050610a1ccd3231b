"""Listing many sweeps without parsing them, so that a year is quick and a damaged one hides no other."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bootmatrix.results.folder import SweepFolder, unordered_sweeps
from bootmatrix.results.order import Start, in_order
from bootmatrix.results.running import Running, all_running
from bootmatrix.util.errors import InputError


@dataclass(frozen=True)
class Run:
    """A process that began the sweep, or a slice of it, and has not ended it."""

    note: Running
    is_alive: bool | None
    """None where it is on another controller, or in a container."""


@dataclass(frozen=True)
class Listed:
    folder: SweepFolder
    start: Start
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
    return in_order(map(_listed, unordered_sweeps(results)), lambda sweep: sweep.start)[::-1]


def _listed(folder: SweepFolder) -> Listed:
    runs = [Run(note, note.owner.is_alive()) for note in all_running(folder).values()]
    return Listed(folder, folder.read_start(), runs)
