"""Noticing when results that share a name were not measured alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable
from bootmatrix.workloads.readers.disk_run import DiskRun

# A mean over two of any of these would describe nothing that exists.
_NEVER_POOLED = ("computer", "drive", "caching", "rate limit")


@dataclass(frozen=True)
class PlacedRun:
    config: str
    boot: int
    path: Path
    run: DiskRun


def refuse_unlike_boots(placed: list[PlacedRun]) -> None:
    """`placed` are the runs of one config."""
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
    """One warning for each condition that varies."""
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
