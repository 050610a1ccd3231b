"""Results of CrystalDiskMark and DiskSpd that were saved by hand, with a config for each file or folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from bootmatrix.results.crystaldiskmark import read_crystal
from bootmatrix.results.dataset import SAMPLE_SCHEMA, Dataset, numbered_runs
from bootmatrix.results.saved import Export
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable
from bootmatrix.util.tool_output import UnreadableError
from bootmatrix.workloads.readers.disk_run import METRICS, PRIMARY, DiskRun
from bootmatrix.workloads.readers.diskspd import read_diskspd

# A mean over two of any of these would describe nothing that exists.
_NEVER_POOLED = ("computer", "drive", "caching", "rate limit")


@dataclass(frozen=True)
class PlacedRun:
    config: str
    boot: int
    path: Path
    run: DiskRun


def refuse_unlike_boots(placed: list[PlacedRun]) -> None:
    """Raises InputError if the runs of one config differ in a condition that may not be pooled."""
    for condition, one, other in _differences(placed):
        if condition in _NEVER_POOLED:
            raise InputError(
                printable(
                    f"{_difference(condition, one, other)}, so the two are not repeats of "
                    f"{one.run.workload} under the config {one.config}. "
                    f"Keep the results for each {condition} in files and folders of their own."
                )
            )


def unlike_conditions(placed: list[PlacedRun]) -> list[str]:
    """Returns one warning for each condition that varies."""
    warnings: dict[str, str] = {}
    for condition, one, other in _differences(placed):
        warnings.setdefault(condition, f"{_difference(condition, one, other)}, which can change the results")
    return list(warnings.values())


def _differences(placed: Iterable[PlacedRun]) -> Iterator[tuple[str, PlacedRun, PlacedRun]]:
    firsts: defaultdict[str, dict[str, PlacedRun]] = defaultdict(dict)
    for item in placed:
        for condition, value in item.run.conditions.items():
            if value:
                first = firsts[item.run.workload].setdefault(condition, item)
                if first.run.conditions[condition] != value:
                    yield condition, first, item


def _difference(condition: str, one: PlacedRun, other: PlacedRun) -> str:
    first, second = (f"{item.run.conditions[condition]!r} in {item.path}" for item in (one, other))
    return f"the {condition} is {first} but {second}"


UNNAMED_HOST = "windows"

_BOOTS_ASSUMED = (
    "each export of a test in a folder counts as a boot: "
    "unless Windows was restarted between them, the intervals are too narrow"
)


def read_disk_exports(configs: dict[str, list[Export]], warnings: list[str]) -> Dataset:
    placed = [run for config, exports in configs.items() for run in place_runs(config, exports, warnings)]
    warnings += unlike_conditions(placed)
    if any(item.boot > 1 for item in placed):
        warnings.append(_BOOTS_ASSUMED)
    name = " + ".join(configs)
    return Dataset(name, _samples(placed, name), list(configs), next(iter(configs)), warnings=warnings)


def _samples(placed: list[PlacedRun], name: str) -> pl.DataFrame:
    rows = [
        (item.config, item.boot, item.run.workload, metric, item.run.metrics[metric], unit, better)
        for item in placed
        for metric, (unit, better) in METRICS.items()
        if metric in item.run.metrics
    ]
    columns = ("config", "round", "workload", "metric", "value", "unit", "better")
    computers = {item.run.conditions.get("computer") for item in placed} - {"", None}
    start = min((item.run.time for item in placed if item.run.time), default=None)
    samples = pl.DataFrame(rows, {column: SAMPLE_SCHEMA[column] for column in columns}, orient="row")
    return numbered_runs(
        samples.with_columns(
            sweep=pl.lit(name),
            time=pl.lit(start, SAMPLE_SCHEMA["time"]),
            host=pl.lit(computers.pop() if len(computers) == 1 else UNNAMED_HOST),
            primary=pl.col("metric") == PRIMARY,
            # Nothing says that the configs took turns, so their boots are not paired.
            group="config",
            simulated=False,
        )
    )


_READERS = {"CrystalDiskMark": read_crystal, "DiskSpd": read_diskspd}


def place_runs(config: str, exports: list[Export], warnings: list[str]) -> list[PlacedRun]:
    """DiskSpd writes a file for each test, so a file joins the first boot that has none of its tests."""
    placed: list[PlacedRun] = []
    boots: list[set[str]] = []
    for export, runs in _without_copies(exports, warnings):
        workloads = {run.workload for run in runs}
        boot = next((at for at, taken in enumerate(boots) if not taken & workloads), len(boots))
        if boot == len(boots):
            boots.append(set())
        boots[boot] |= workloads
        placed += (PlacedRun(config, boot + 1, export.path, run) for run in runs)
    refuse_unlike_boots(placed)
    return placed


def _without_copies(exports: list[Export], warnings: list[str]) -> Iterator[tuple[Export, list[DiskRun]]]:
    """Drops copies, since one that counted as a boot would narrow the interval."""
    kept: list[tuple[Export, list[DiskRun]]] = []
    for export in exports:
        runs = _measured(export, warnings)
        if twin := next((other for other, its_runs in kept if its_runs == runs), None):
            warnings.append(f"{export.path} repeats the results of {twin.path}: they count once")
        else:
            kept.append((export, runs))
            yield export, runs


def _measured(export: Export, warnings: list[str]) -> list[DiskRun]:
    text = export.text()
    if re.search(r"KDiskMark\s+\(\d", text):
        raise InputError(
            f"{export.path}: is a result of KDiskMark, which bootmatrix does not read. "
            "Put its numbers into a sample table, or measure with the fio workload."
        )
    try:
        listed = _READERS[export.tool](text)
    except UnreadableError as error:
        problem = f"{export.path}: not read as a result of {export.tool}: {error}."
        raise InputError(printable(f"{problem} Give all that one test printed, unchanged.")) from error
    runs = [run for run in listed if run.metrics]
    if not runs:
        raise InputError(f"{export.path}: has no result above zero. Run the test before you save it.")
    if idle := [run.workload for run in listed if not run.metrics]:
        warnings.append(f"{export.path}: passed over tests that were not run: {', '.join(idle)}")
    workload, count = Counter(run.workload for run in runs).most_common(1)[0]
    if count > 1:
        warnings.append(
            f"{export.path} has {workload} {count} times, which count as runs of one boot. "
            "If they are other boots or configs, save each in a file of its own"
        )
    return runs
