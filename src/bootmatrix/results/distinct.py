"""Making sure that each sweep counts once, and has an id of its own."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import polars as pl

from bootmatrix.results.dataset import Dataset, name_of

_SAMPLE = ["host", "config", "round", "run", "workload", "metric", "value"]

Found = tuple[Path, Dataset]


def without_repeats(sources: list[list[Found]]) -> list[Found]:
    """`sources` has the sweeps of each source."""
    kept: list[Found] = []
    marks: list[tuple[int, str, datetime | None]] = []
    for source, found in enumerate(sources):
        for candidate in found:
            name, time = candidate[1].sweep_id, candidate[1].time
            # Comparing samples is slow, and a history has thousands of pairs that the marks tell apart.
            suspects = (
                at
                for at, (other_source, other_name, other_time) in enumerate(marks)
                if (source != other_source or name == other_name)
                and (time == other_time or not time or not other_time)
            )
            twin = next((at for at in suspects if _are_one(kept[at][1], candidate[1])), None)
            if twin is None:
                kept.append(candidate)
                marks.append((source, name, time))
                continue
            (path, fuller), (other_path, _) = sorted([kept[twin], candidate], key=_fullness, reverse=True)
            note = f"{other_path} repeats samples of {path}: they count once"
            kept[twin] = path, replace(fuller, warnings=[*fuller.warnings, note])
    return kept


def _fullness(found: Found) -> tuple[int, int]:
    return found[1].samples.height, len(found[1].sweeps)


def _are_one(first: Dataset, second: Dataset) -> bool:
    """True for the same source twice, and for a sweep and its export, even one made while it ran."""
    smaller, larger = sorted([first, second], key=lambda dataset: dataset.samples.height)
    if smaller.samples.is_empty():
        return smaller.sweep_id == larger.sweep_id
    return smaller.samples.select(_SAMPLE).join(larger.samples, on=_SAMPLE, how="anti").is_empty()


def with_distinct_ids(found: list[Found]) -> list[Dataset]:
    """Two tables that are both called results.csv are told apart by their folders, or else by a number."""
    counts = Counter(sweep.sweep_id for _, sweep in found)
    taken = {name for name, count in counts.items() if count == 1}
    sweeps = []
    for path, sweep in found:
        if counts[sweep.sweep_id] > 1:
            place = sweep.name if sweep.sweeps else name_of(path.absolute().parent)
            name = unused_name(f"{place}/{sweep.sweep_id}", taken)
            taken.add(name)
            sweep = with_id(sweep, name)
        sweeps.append(sweep)
    return sweeps


def with_id(dataset: Dataset, name: str) -> Dataset:
    return replace(
        dataset,
        samples=dataset.samples.with_columns(
            pl.col("group").replace(dataset.sweep_id, name), sweep=pl.lit(name)
        ),
        sweeps=[
            replace(sweep, manifest=sweep.manifest.model_copy(update={"sweep": name}))
            for sweep in dataset.sweeps
        ],
    )


def unused_name(name: str, taken: set[str]) -> str:
    numbered = (f"{name}#{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(other for other in numbered if other not in taken)
