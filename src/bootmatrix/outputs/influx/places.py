"""The time and id under which a database knows each imported sweep. Two files can have one name and time."""

import fcntl
import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from bootmatrix.outputs.influx.ledger import digest
from bootmatrix.outputs.influx.lines import SECOND, sweep_start
from bootmatrix.results.combine import Found, unused_name
from bootmatrix.results.dataset import Dataset, name_of
from bootmatrix.util.record_files import write_record

_SAMPLE = ("host", "config", "round", "workload", "metric", "value")
_FILE = "places.json"


class Place(BaseModel):
    ledger: str
    """The name of the folder that holds the sweep's ledger."""
    experiment: str
    source: str
    """A digest of the path of the sweep's file."""
    content: str
    """A digest of the sweep's samples, by which a file that was moved or copied is known."""
    own_id: str
    own_time: datetime | None
    id: str
    start: int


class _Places(BaseModel):
    places: list[Place] = []


def known_places(home: Path) -> list[Place]:
    file = home / _FILE
    return _Places.model_validate_json(file.read_bytes()).places if file.exists() else []


def take_places(found: Sequence[Found], home: Path) -> tuple[list[Place], list[Place]]:
    """Returns the places of `found`, and of sweeps that were taken out of their files. Raises OSError."""
    home.mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        known = known_places(home)
        taken, withdrawn = placed_among(found, known)
        others = {place.ledger: place for place in [*known, *taken]}
        write_record(home / _FILE, _Places(places=list(others.values())))
    return taken, withdrawn


def placed_among(found: Sequence[Found], known: list[Place]) -> tuple[list[Place], list[Place]]:
    """A file that keeps none of its earlier sweeps is a new one, such as tonight's, and withdraws none."""
    taken = [_as_given(path, dataset) for path, dataset in found]
    free = {place.ledger: place for place in known}
    earlier: dict[int, Place] = {}
    for marks in (("source", "own_id", "own_time"), ("content", "own_id", "own_time"), ("source", "content")):
        by_marks = {_marks(place, marks): place for place in free.values()}
        for at, place in enumerate(taken):
            if at not in earlier and (match := by_marks.pop(_marks(place, marks), None)):
                earlier[at] = free.pop(match.ledger)
    edited = {(old.experiment, old.source) for at, old in earlier.items() if old.source == taken[at].source}
    withdrawn = [place for place in free.values() if (place.experiment, place.source) in edited]

    # A start stays reserved for this push even if its sweep moves, since its old points are deleted later.
    starts = {(place.experiment, place.start): place.ledger for place in known}
    ids = {(place.experiment, place.id) for place in known}
    for at, ((path, _), place) in enumerate(zip(found, taken, strict=True)):
        if old := earlier.get(at):
            place.ledger = old.ledger
        if old and old.own_id == place.own_id:
            place.id = old.id
        elif (place.experiment, place.id) in ids:
            in_use = {name for experiment, name in ids if experiment == place.experiment}
            place.id = unused_name(f"{name_of(path.absolute().parent)}/{place.id}", in_use)
        ids.add((place.experiment, place.id))
        while starts.setdefault((place.experiment, place.start), place.ledger) != place.ledger:
            place.start += SECOND
    return taken, withdrawn


def _marks(place: Place, names: Sequence[str]) -> tuple[object, ...]:
    return place.experiment, *(getattr(place, name) for name in names)


def _as_given(path: Path, dataset: Dataset) -> Place:
    return Place(
        ledger=secrets.token_hex(8),
        experiment=dataset.name,
        source=digest(str(path.resolve())),
        content=hashlib.sha256(dataset.samples.select(_SAMPLE).write_csv().encode()).hexdigest(),
        own_id=dataset.sweep_id,
        own_time=dataset.time,
        id=dataset.sweep_id,
        start=sweep_start(path, dataset),
    )
