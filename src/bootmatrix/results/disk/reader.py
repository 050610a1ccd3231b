"""All exports that one command names as one dataset, with a config for each file or folder."""

import os
from collections import Counter
from pathlib import Path

import polars as pl

from bootmatrix.results.dataset import SAMPLE_SCHEMA, Dataset, numbered_runs
from bootmatrix.results.disk.boots import place_runs
from bootmatrix.results.disk.conditions import PlacedRun, unlike_conditions
from bootmatrix.results.disk.recognition import Export, Exports
from bootmatrix.results.distinct import unused_name
from bootmatrix.workloads.readers.disk_run import METRICS, PRIMARY

UNNAMED_HOST = "windows"

_MOST_LISTED = 5
_BOOTS_ASSUMED = (
    "each export of a test in a folder counts as a boot: "
    "unless Windows was restarted between them, the intervals are too narrow"
)


def read_exports(sources: list[Exports]) -> Dataset:
    warnings = _passed_over([path for source in sources for path in source.passed_over])
    configs = _named_configs(sources, warnings)
    placed = [run for config, exports in configs.items() for run in place_runs(config, exports, warnings)]
    warnings += unlike_conditions(placed)
    if any(item.boot > 1 for item in placed):
        warnings.append(_BOOTS_ASSUMED)
    name = " + ".join(configs)
    return Dataset(name, _samples(placed, name), list(configs), next(iter(configs)), warnings=warnings)


def _named_configs(sources: list[Exports], warnings: list[str]) -> dict[str, list[Export]]:
    """Two files that are both called cdm.txt are told apart by their folders, or else by a number."""
    places: dict[Path, list[Export]] = {}
    seen: set[Path] = set()
    for path, exports in (config for source in sources for config in source.configs.items()):
        if (real := path.resolve()) in seen:
            warnings.append(f"{path} is named twice: it counts once")
        else:
            seen.add(real)
            places[real if path.name in ("", "..") else path.absolute()] = exports
    short = {path: _text(path.name if path.is_dir() else path.stem) for path in places}
    counts = Counter(short.values())
    configs: dict[str, list[Export]] = {}
    for path, name in short.items():
        longer = name if counts[name] == 1 else f"{_text(path.parent.name)}/{name}"
        configs[unused_name(longer, set(configs))] = places[path]
    return configs


def _text(file_name: str) -> str:
    return os.fsencode(file_name).decode(errors="replace")


def _passed_over(paths: list[Path]) -> list[str]:
    listed = ", ".join(map(str, paths[:_MOST_LISTED]))
    more = f" and {len(paths) - _MOST_LISTED} more" * (len(paths) > _MOST_LISTED)
    return [f"passed over what is no result of CrystalDiskMark or DiskSpd: {listed}{more}"] if paths else []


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
