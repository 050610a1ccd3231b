"""`push --delete`: taking sweeps out of InfluxDB, and leaving their files alone.

A deletion cannot ask for a field, and the sweep's id is one. So each point is deleted by its tags and time,
which come from the sweep's ledger and, where the token may read, from the database.
"""

import shlex
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import polars as pl

from bootmatrix.outputs.influx.connection import CannotDeleteError, Connection, WriteError, connect
from bootmatrix.outputs.influx.ledger import GAP, Ledger, home_of, is_deleted, mark_deleted, points_of, ranges
from bootmatrix.outputs.influx.lines import line, nanoseconds, tag_text
from bootmatrix.outputs.influx.places import known_places, placed_among
from bootmatrix.outputs.influx.settings import READ_TOKEN, Settings, read_settings
from bootmatrix.outputs.influx.slices import is_sliced
from bootmatrix.outputs.phrases import count
from bootmatrix.results.combine import Found
from bootmatrix.results.dataset import Sweep
from bootmatrix.results.running import all_running
from bootmatrix.results.sources import locate_sweeps
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.quoting import printable

_OWN = '"experiment" = $experiment AND "sweep" = $sweep AND time > 0'
_SWEEP = 'SELECT "id" FROM "sweep" WHERE "experiment" = $experiment AND "id" = $sweep AND time > 0'


def delete_sources(paths: list[Path], environment: Mapping[str, str], warn: Callable[[str], None]) -> str:
    """Says what went. Raises InputError before anything is deleted, or BootmatrixError."""
    settings = read_settings(environment)
    found = locate_sweeps(paths)
    for sweep in (sweep for _, dataset in found for sweep in dataset.sweeps):
        _refuse_running(sweep)
        for note in sweep.unreadable:
            warn(note)
    again = shlex.join(["bootmatrix", "push", "--delete", *map(str, paths)])
    try:
        with connect(settings) as connection:
            return _delete(found, settings, connection, warn)
    except WriteError as error:
        message = f"the deletion at {settings.url} failed: {error} It is harmless to repeat: {again}"
    except CannotDeleteError as error:
        message = (
            f"the server at {settings.url} did not delete the points ({error}). Check that INFLUX_TOKEN may "
            f"write to '{settings.bucket}'. InfluxDB 3 Core cannot delete, so there you empty the database, "
            "and push the other results again with `bootmatrix push --emptied`."
        )
    raise BootmatrixError(printable(message))


def _refuse_running(sweep: Sweep) -> None:
    if any(note.owner.is_alive() for note in all_running(sweep.folder).values()):
        raise InputError(
            printable(f"{sweep.folder.path} is still running, and would push itself again. Wait for its end.")
        )


def _delete(
    found: list[Found], settings: Settings, connection: Connection, warn: Callable[[str], None]
) -> str:
    doomed = []
    for (_, dataset), ledger in zip(found, _ledgers(found, settings), strict=True):
        name, points = f"{dataset.sweep_id} of {dataset.name}", ledger.read()
        sweep = dataset.sweeps[0] if dataset.sweeps else None
        stored = _stored(sweep, connection) if sweep else None
        if stored is not None:
            points = pl.concat([points, stored])
        elif ledger.problem or (points.is_empty() and not (sweep and is_deleted(sweep, settings))):
            cause = ledger.problem or f"no push of it to '{settings.bucket}' is on record here"
            remedy = f"Set {READ_TOKEN} to let the database be asked, or push it first" if sweep else ""
            if ledger.problem or len(found) == 1:
                message = f"{name}: {cause}, so nothing was deleted. {remedy or 'Push it first'}."
                raise InputError(printable(message))
            warn(f"{name} was passed over: {cause}. {remedy}".strip())
            continue
        if sweep and stored is None and is_sliced(sweep):
            warn(f"INFLUX_TOKEN may not read. If {name} has slices in other folders, delete those too.")
        doomed.append((name, sweep, ledger, points))
    for _, sweep, ledger, points in doomed:
        # The menus lose the sweep first. The rest of an interrupted deletion is still in the ledger.
        connection.delete(sorted(ranges(points), key=lambda part: not part.measurement.startswith("sweep")))
        ledger.forget()
        if sweep:
            mark_deleted(sweep, settings)
    names = [name for name, _, _, points in doomed if points.height]
    where = f"'{settings.bucket}' at {settings.url}"
    if not names:
        return f"Deleted nothing: {where} holds none of these sweeps"
    return "\n".join(
        [f"Deleted {count(len(names), 'sweep')} from {where}:", *(f"  {printable(one)}" for one in names)]
    )


def _ledgers(found: list[Found], settings: Settings) -> Iterator[Ledger]:
    imported = [each for each in found if not each[1].sweeps]
    try:
        places = iter(placed_among(imported, known_places(home_of(settings)))[0] if imported else [])
    except ValueError as error:
        raise InputError(f"The list of pushed files in {home_of(settings)} is damaged.") from error
    for _, dataset in found:
        if dataset.sweeps:
            yield Ledger.of_sweep(dataset.sweeps[0], settings)
        else:
            yield Ledger.of_file(next(places).ledger, settings)


def _stored(sweep: Sweep, connection: Connection) -> pl.DataFrame | None:
    """Finds the points that a copy of the folder, or another slice, pushed. None if the token may not read.

    Another sweep can have the same id, so the database must know this one by its start or its slices.
    """
    own = {"experiment": tag_text(sweep.manifest.name), "sweep": sweep.manifest.sweep}
    heads = connection.query(_SWEEP, **own)
    if heads is None:
        return None
    starts, hosts = {nanoseconds(sweep.manifest.started)}, set(map(tag_text, sweep.hosts))
    if is_sliced(sweep):
        slices = connection.query(f'SELECT * FROM "slice" WHERE {_OWN}', **own) or []
        if not {each.manifest.slice for each in sweep.slices.values()} & {row["name"] for row in slices}:
            return points_of([])
        starts, hosts = {row["time"] for row in [*heads, *slices]}, {row["host"] for row in slices}
    elif [row["time"] for row in heads] != [*starts]:
        return points_of([])
    lines = [line("sweep", {"experiment": own["experiment"]}, {"id": ""}, row["time"]) for row in heads]
    for name in (row["name"] for row in connection.query("SHOW MEASUREMENTS") or []):
        if not name.isidentifier():
            continue
        for row in (
            connection.query(f'SELECT "sweep", "host", "config" FROM "{name}" WHERE {_OWN}', **own) or []
        ):
            if row["host"] in hosts or (
                not row["host"] and any(0 <= row["time"] - at < GAP for at in starts)
            ):
                tags = {
                    "experiment": own["experiment"],
                    "host": row["host"] or "",
                    "config": row["config"] or "",
                }
                lines.append(line(name, tags, {"sweep": ""}, row["time"]))
    return points_of(lines)
