"""The note in a sweep's folder that names the process which runs it."""

from pathlib import Path

from pydantic import BaseModel

from bootmatrix.controller import Owner
from bootmatrix.results.folder import SweepFolder


class Running(BaseModel):
    owner: Owner
    work: Path


def read_running(folder: SweepFolder) -> Running | None:
    """None also for a damaged note, which names nobody to wait for."""
    try:
        return Running.model_validate_json(folder.running_file.read_bytes())
    except (OSError, ValueError):
        return None
