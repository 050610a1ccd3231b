"""The time of each point. It comes from the record alone, so a second push replaces the first.

InfluxDB keeps one point for each series and time, so boots and runs must differ in their time.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bootmatrix.results.dataset import Dataset

BootKey = tuple[str, str, int, str]
"""Host, config, round and group."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = 10**9


def nanoseconds(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1) * 1000


def sweep_starts(found: Sequence[tuple[Path, Dataset]]) -> Iterator[int]:
    """A file without a time is dated by its last change. Sweeps that coincide move a second apart."""
    taken: set[tuple[str, int]] = set()
    for path, dataset in found:
        start = nanoseconds(dataset.time) if dataset.time else int(path.stat().st_mtime) * _SECOND
        while (dataset.name, start) in taken:
            start += _SECOND
        taken.add((dataset.name, start))
        yield start


def boot_starts(dataset: Dataset, sweep_start: int) -> dict[BootKey, int]:
    """Imported boots have no times, so they follow each other at steps that leave room for the runs."""
    if dataset.sweeps:
        return {
            (boot.host, boot.config, boot.round, dataset.sweep_id): nanoseconds(boot.started)
            for boot in dataset.sweeps[0].boots
        }
    step = 10 ** max(3, len(str(dataset.samples["run"].max())))
    boots = dataset.samples.select("host", "config", "round", "group").unique().rows()
    places = {place: number for number, place in enumerate(sorted({boot[2:] for boot in boots}))}
    return {boot: sweep_start + places[boot[2:]] * step for boot in sorted(boots)}
