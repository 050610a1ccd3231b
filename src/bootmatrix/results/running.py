"""The notes in a sweep's folder that name the processes which run it: one, or one for each slice."""

from collections.abc import Collection
from pathlib import Path

from pydantic import BaseModel

from bootmatrix.results.folder import SweepFolder
from bootmatrix.util.controller import Owner


class Running(BaseModel):
    owner: Owner
    work: Path
    slices: list[str] = []
    """The slices that the process works on. An empty list stands for the whole sweep."""

    def works_on(self, slices: Collection[str]) -> bool:
        return not self.slices or not slices or not set(slices).isdisjoint(self.slices)


def read_running(folder: SweepFolder) -> Running | None:
    """Returns the note, or None if it is absent or damaged and so names nobody to wait for."""
    try:
        return Running.model_validate_json(folder.running_file.read_bytes())
    except (OSError, ValueError):
        return None


def all_running(folder: SweepFolder) -> dict[SweepFolder, Running]:
    """Returns the notes of all processes, including those that were killed."""
    return {run: note for run in folder.runs() if (note := read_running(run))}
