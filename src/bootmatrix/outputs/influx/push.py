"""Copying sources to InfluxDB. The files are the record, so a push can always be repeated."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from bootmatrix.analysis.history.changes import LEAST_SWEEPS, Change, find_changes
from bootmatrix.outputs.influx.ledger import (
    Ledger,
    home_of,
    is_deleted,
    is_pushed,
    mark_pushed,
    unmark_deleted,
)
from bootmatrix.outputs.influx.lines import SECOND, sweep_start, tag_text
from bootmatrix.outputs.influx.places import placed_among, take_places
from bootmatrix.outputs.influx.schema import SweepPoints
from bootmatrix.outputs.influx.settings import READ_TOKEN, Settings, read_settings
from bootmatrix.outputs.influx.slices import SliceRegistry, is_sliced
from bootmatrix.outputs.influx.upload import Copy, Upload, make_equal, uploading
from bootmatrix.outputs.phrases import count
from bootmatrix.results.combine import Found, all_warnings, with_id
from bootmatrix.results.dataset import Dataset
from bootmatrix.results.folder import find_sweeps
from bootmatrix.results.sources import locate_sweeps


@dataclass(frozen=True)
class _Placed:
    dataset: Dataset
    start: int
    ledger: Ledger
    changes: list[Change] | None = None
    """The changes that start in this sweep. None leaves them alone, for a sweep pushed without history."""
    registry: SliceRegistry | None = None

    @property
    def name(self) -> str:
        return f"{self.dataset.sweep_id} of {self.dataset.name}"

    def points(self) -> SweepPoints:
        return SweepPoints(self.dataset, self.start, self.registry.totals() if self.registry else None)

    def lines(self) -> Iterator[str]:
        return self.points().lines(self.changes or ())

    @cached_property
    def _hosts(self) -> set[str]:
        return {tag_text(host) for sweep in self.dataset.sweeps for host in sweep.hosts}

    def speaks_for(self, measurement: str, tags: dict[str, str]) -> bool:
        """A slice shares its folder and the dashboards' menus with others, whose points it cannot judge."""
        if measurement == "change" and self.changes is None:
            return False
        if not self.registry:
            return True
        return tags["host"] in self._hosts if "host" in tags else measurement != "choice"


def push_sources(
    paths: list[Path],
    environment: Mapping[str, str],
    warn: Callable[[str], None] = lambda _: None,
    *,
    emptied: bool = False,
) -> str:
    """Writes every sweep of every source and the changes among them. Returns a line that says what went.

    `warn` hears of gaps in the sources. With `emptied`, the database holds nothing of earlier pushes.
    Raises InputError before anything is sent, or BootmatrixError.
    """
    read_settings(environment)
    found = locate_sweeps(paths)
    for warning in all_warnings([dataset for _, dataset in found]):
        warn(warning)
    for path in dict.fromkeys(path for path, dataset in found if dataset.time is None):
        warn(f"{path} gives no time, so its points are dated by the file's last change")
    return push_found(found, paths, environment, warn, emptied=emptied)


def push_found(
    found: list[Found],
    paths: list[Path],
    environment: Mapping[str, str],
    warn: Callable[[str], None],
    *,
    emptied: bool = False,
) -> str:
    """`paths` are named as what to push again, if this fails."""
    settings = read_settings(environment)
    with uploading(settings, paths) as upload:
        placed, withdrawn = _placed(found, settings, upload)
        sweeps = [_joined(each, upload) for each in placed]
        for ledger in [*withdrawn.values(), *(each.ledger for each in sweeps)] * emptied:
            ledger.forget()
        make_equal([Copy(name, ledger, list, lambda *_: True) for name, ledger in withdrawn.items()], upload)
        for sweep in (sweep for each in sweeps for sweep in each.dataset.sweeps):
            unmark_deleted(sweep, settings)
        _send(sweeps, upload)
    if any(each.registry and not each.registry.can_read for each in sweeps):
        warn(
            f"INFLUX_TOKEN may not read. If a sweep has slices in other folders, set {READ_TOKEN} or push "
            "them all together, or else each is a sweep of its own in InfluxDB."
        )
    return upload.summary()


def push_new(results_folder: Path, environment: Mapping[str, str]) -> str:
    """Pushes the sweeps that the database has not got from this folder, and only the changes of the rest."""
    settings = read_settings(environment)
    found = locate_sweeps([results_folder]) if find_sweeps(results_folder) else []
    with uploading(settings, [results_folder]) as upload:
        for each in _placed(found, settings, upload)[0]:
            [sweep] = each.dataset.sweeps
            if is_deleted(sweep, settings):
                continue
            if not is_pushed(sweep, settings):
                if _send([_joined(each, upload)], upload):
                    mark_pushed(sweep, settings)
            else:
                lines = []
                if each.changes:
                    lines = list(map(_joined(each, upload).points().line_of_change, each.changes))
                make_equal(
                    [Copy(each.name, each.ledger, lines.copy, lambda name, _: name == "change")], upload
                )
    return upload.summary()


def _placed(
    found: list[Found], settings: Settings, upload: Upload
) -> tuple[list[_Placed], dict[str, Ledger]]:
    """Returns each sweep with its time and changes, and the ledgers of those that a table no longer has."""
    imported = [each for each in found if not each[1].sweeps]
    try:
        places, withdrawn = take_places(imported, home_of(settings)) if imported else ([], [])
    except (OSError, ValueError):
        upload.untracked = f"The list of pushed files in {home_of(settings)} could not be kept"
        places, withdrawn = placed_among(imported, [])
    unused, taken = iter(places), {(place.experiment, place.start) for place in places}
    sweeps = []
    for path, dataset in found:
        if dataset.sweeps:
            start = sweep_start(path, dataset)
            while (dataset.name, start) in taken:
                start += SECOND
            taken.add((dataset.name, start))
            sweeps.append(_Placed(dataset, start, Ledger.of_sweep(dataset.sweeps[0], settings)))
        else:
            place = next(unused)
            named = dataset if place.id == place.own_id else with_id(dataset, place.id)
            sweeps.append(_Placed(named, place.start, Ledger.of_file(place.ledger, settings)))
    if len(found) >= LEAST_SWEEPS or len({path for path, _ in found}) < len(found):
        sweeps = _with_changes(sweeps)
    return sweeps, {
        f"{one.id} of {one.experiment}": Ledger.of_file(one.ledger, settings) for one in withdrawn
    }


def _with_changes(sweeps: list[_Placed]) -> list[_Placed]:
    changes: dict[tuple[str, str, datetime | None], list[Change]] = defaultdict(list)
    for change in find_changes([each.dataset for each in sweeps]):
        changes[change.experiment, change.sweep, change.time].append(change)
    return [
        replace(each, changes=changes[each.dataset.name, each.dataset.sweep_id, each.dataset.time])
        for each in sweeps
    ]


def _joined(placed: _Placed, upload: Upload) -> _Placed:
    """Joins a sweep with the slices of it that the database has already."""
    dataset = placed.dataset
    if not any(map(is_sliced, dataset.sweeps)):
        return placed
    registry = SliceRegistry(dataset.sweeps[0], upload.connection)
    start = registry.join(placed.start)
    if registry.elsewhere:
        hosts = count(len(registry.elsewhere), "host")
        note = f"These warnings leave out {hosts} of other slices. To see all, push the slices together."
        dataset = replace(dataset, warnings=[note, *dataset.warnings])
    return replace(placed, dataset=dataset, start=start, registry=registry)


def _send(sweeps: list[_Placed], upload: Upload) -> bool:
    """Sends the sweeps, and returns False if stale points remain."""
    copies = [Copy(each.name, each.ledger, each.lines, each.speaks_for) for each in sweeps]
    is_equal = make_equal(copies, upload)
    for each in sweeps:
        if each.registry:
            each.registry.settle(each.start)
    return is_equal
