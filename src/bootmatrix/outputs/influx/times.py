"""The time of each point. It comes from the record alone, so a second push replaces the first.

InfluxDB keeps one point for each series and time, so boots and runs must differ in their time.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from bootmatrix.results.dataset import Dataset

BootKey = tuple[str, str, int, str]
"""Host, config, round and group."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SECOND = 10**9


def nanoseconds(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1) * 1000


def sweep_start(path: Path, dataset: Dataset) -> int:
    """A file without a time is dated by its last change."""
    return nanoseconds(dataset.time) if dataset.time else int(path.stat().st_mtime) * SECOND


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
