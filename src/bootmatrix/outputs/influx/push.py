"""Copying sources to InfluxDB. The files are the record, so a push can always be repeated."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from pathlib import Path

from bootmatrix.analysis.history.changes import Change, find_changes
from bootmatrix.outputs.influx.markers import is_pushed, mark_pushed
from bootmatrix.outputs.influx.schema import SweepPoints
from bootmatrix.outputs.influx.settings import read_settings
from bootmatrix.outputs.influx.times import sweep_starts
from bootmatrix.outputs.influx.upload import uploading
from bootmatrix.results.combine import all_warnings
from bootmatrix.results.dataset import Dataset
from bootmatrix.results.distinct import Found
from bootmatrix.results.folder import find_sweeps
from bootmatrix.results.sources import locate_sweeps


def push_sources(
    paths: list[Path], environment: Mapping[str, str], warn: Callable[[str], None] = lambda _: None
) -> str:
    """Write every sweep of every source and the changes among them. Returns a line that says what went.

    `warn` hears of gaps in the sources. Raises InputError before anything is sent, or BootmatrixError.
    """
    settings = read_settings(environment)
    found = locate_sweeps(paths)
    for warning in all_warnings([dataset for _, dataset in found]):
        warn(warning)
    for path in dict.fromkeys(path for path, dataset in found if dataset.time is None):
        warn(f"{path} gives no time, so its points are dated by the file's last change")
    lines = (line for _, points, changes in _sweeps(found) for line in points.lines(changes))
    with uploading(settings, paths) as upload:
        upload.send(lines)
    return upload.summary()


def push_new(results_folder: Path, environment: Mapping[str, str]) -> str:
    """Like `push_sources`, but of a sweep that this database already got from here, only the changes go."""
    settings = read_settings(environment)
    found = locate_sweeps([results_folder]) if find_sweeps(results_folder) else []
    with uploading(settings, [results_folder]) as upload:
        of_earlier_sweeps: list[str] = []
        for dataset, points, changes in _sweeps(found):
            [sweep] = dataset.sweeps
            if is_pushed(sweep, settings):
                of_earlier_sweeps += map(points.line_of_change, changes)
            else:
                upload.send(points.lines(changes))
                mark_pushed(sweep, settings)
        upload.send(of_earlier_sweeps)
    return upload.summary()


def _sweeps(found: list[Found]) -> Iterator[tuple[Dataset, SweepPoints, list[Change]]]:
    """Each sweep, with the changes that start in it."""
    changes: dict[tuple[str, str, datetime | None], list[Change]] = defaultdict(list)
    for change in find_changes([dataset for _, dataset in found]):
        changes[change.experiment, change.sweep, change.time].append(change)
    for (_, dataset), start in zip(found, sweep_starts(found), strict=True):
        yield dataset, SweepPoints(dataset, start), changes[dataset.name, dataset.sweep_id, dataset.time]
