"""Copying sources to InfluxDB. The files are the record, so a push can always be repeated."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from bootmatrix.analysis.history.changes import Change, find_changes
from bootmatrix.outputs.influx.connection import Connection, connect
from bootmatrix.outputs.influx.markers import is_pushed, mark_pushed
from bootmatrix.outputs.influx.reading import READ_TOKEN, Reader
from bootmatrix.outputs.influx.roster import Roster, is_sliced
from bootmatrix.outputs.influx.schema import SweepPoints
from bootmatrix.outputs.influx.settings import read_settings
from bootmatrix.outputs.influx.times import sweep_starts
from bootmatrix.outputs.influx.upload import Upload, uploading
from bootmatrix.outputs.phrases import count
from bootmatrix.results.combine import all_warnings
from bootmatrix.results.dataset import Dataset
from bootmatrix.results.distinct import Found
from bootmatrix.results.folder import find_sweeps
from bootmatrix.results.sources import locate_sweeps


@dataclass(frozen=True)
class _Placed:
    dataset: Dataset
    start: int
    changes: list[Change]
    """Those that start in this sweep."""
    roster: Roster | None = None

    def points(self) -> SweepPoints:
        return SweepPoints(self.dataset, self.start, self.roster.totals() if self.roster else None)


def push_sources(
    paths: list[Path], environment: Mapping[str, str], warn: Callable[[str], None] = lambda _: None
) -> str:
    """Write every sweep of every source and the changes among them. Returns a line that says what went.

    `warn` hears of gaps in the sources. Raises InputError before anything is sent, or BootmatrixError.
    """
    read_settings(environment)
    found = locate_sweeps(paths)
    for warning in all_warnings([dataset for _, dataset in found]):
        warn(warning)
    for path in dict.fromkeys(path for path, dataset in found if dataset.time is None):
        warn(f"{path} gives no time, so its points are dated by the file's last change")
    return push_found(found, paths, environment, warn)


def push_found(
    found: list[Found], paths: list[Path], environment: Mapping[str, str], warn: Callable[[str], None]
) -> str:
    """`paths` are named as what to push again, if this fails."""
    settings, reader = read_settings(environment), Reader.of(environment)
    with uploading(settings, paths) as upload, connect(settings) as connection:
        sweeps = [_joined(each, connection, reader) for each in _sweeps(found)]
        _send(sweeps, upload)
    if any(each.roster and not each.roster.can_read for each in sweeps):
        warn(
            f"INFLUX_TOKEN may not read. If a sweep has slices in other folders, set {READ_TOKEN} or push "
            "them all together, or else each is a sweep of its own in InfluxDB."
        )
    return upload.summary()


def push_new(results_folder: Path, environment: Mapping[str, str]) -> str:
    """Like `push_sources`, but of a sweep that this database already got from here, only the changes go."""
    settings, reader = read_settings(environment), Reader.of(environment)
    found = locate_sweeps([results_folder]) if find_sweeps(results_folder) else []
    with uploading(settings, [results_folder]) as upload, connect(settings) as connection:
        of_earlier_sweeps: list[str] = []
        for each in _sweeps(found):
            [sweep] = each.dataset.sweeps
            if not is_pushed(sweep, settings):
                _send([_joined(each, connection, reader)], upload)
                mark_pushed(sweep, settings)
            elif each.changes:
                of_earlier_sweeps += map(
                    _joined(each, connection, reader).points().line_of_change, each.changes
                )
        upload.send(of_earlier_sweeps)
    return upload.summary()


def _sweeps(found: list[Found]) -> Iterator[_Placed]:
    changes: dict[tuple[str, str, datetime | None], list[Change]] = defaultdict(list)
    for change in find_changes([dataset for _, dataset in found]):
        changes[change.experiment, change.sweep, change.time].append(change)
    for (_, dataset), start in zip(found, sweep_starts(found), strict=True):
        yield _Placed(dataset, start, changes[dataset.name, dataset.sweep_id, dataset.time])


def _joined(placed: _Placed, connection: Connection, reader: Reader) -> _Placed:
    """With the slices of it that the database has already."""
    dataset = placed.dataset
    if not any(map(is_sliced, dataset.sweeps)):
        return placed
    roster = Roster(dataset.sweeps[0], connection, reader)
    start = roster.join(placed.start)
    if roster.elsewhere:
        hosts = count(len(roster.elsewhere), "host")
        note = f"These warnings leave out {hosts} of other slices. To see all, push the slices together."
        dataset = replace(dataset, warnings=[note, *dataset.warnings])
    return _Placed(dataset, start, placed.changes, roster)


def _send(sweeps: list[_Placed], upload: Upload) -> None:
    upload.send(line for each in sweeps for line in each.points().lines(each.changes))
    for each in sweeps:
        if each.roster:
            each.roster.settle(each.start)
