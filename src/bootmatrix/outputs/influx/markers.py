"""Remembering, in a sweep's folder, which databases hold all of its record."""

import hashlib
import json
from contextlib import suppress

from pydantic import BaseModel

from bootmatrix.outputs.influx.settings import Settings
from bootmatrix.results.dataset import Sweep
from bootmatrix.util.record_files import write_record

MARKER = ".pushed.json"


class _Marker(BaseModel):
    databases: dict[str, str] = {}
    """From the digest of a database's address to that of the record which it was given."""


def is_pushed(sweep: Sweep, settings: Settings) -> bool:
    """False again once the sweep has changed, as after a resume."""
    return _read(sweep).databases.get(database_of(settings)) == _record(sweep)


def mark_pushed(sweep: Sweep, settings: Settings) -> None:
    marker = _read(sweep)
    marker.databases[database_of(settings)] = _record(sweep)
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
    return digest([boots, [[host.problem, host.restore_problem] for host in sweep.hosts.values()]])


def digest(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()
