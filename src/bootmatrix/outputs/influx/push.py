"""Copying sources to InfluxDB. The files are the record, so a push can always be repeated."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from bootmatrix.errors import BootmatrixError
from bootmatrix.outputs.influx.connection import connect
from bootmatrix.outputs.influx.failures import WriteError
from bootmatrix.outputs.influx.schema import SweepPoints
from bootmatrix.outputs.influx.settings import read_settings
from bootmatrix.outputs.influx.times import sweep_starts
from bootmatrix.problems import printable
from bootmatrix.results.combine import all_warnings
from bootmatrix.results.sources import locate_sweeps

BATCH_LINES = 5000
BATCH_CHARACTERS = 2_000_000
"""Well under the 25 MB that InfluxDB takes in one request."""


def push_sources(
    paths: list[Path], environment: Mapping[str, str], warn: Callable[[str], None] = lambda _: None
) -> str:
    """Write every sweep of every source, and return a line that says what was written.

    `warn` hears of gaps in the sources. Raises InputError before anything is sent, or BootmatrixError.
    """
    settings = read_settings(environment)
    found = locate_sweeps(paths)
    for warning in all_warnings([dataset for _, dataset in found]):
        warn(warning)
    for path in dict.fromkeys(path for path, dataset in found if dataset.time is None):
        warn(f"{path} gives no time, so its points are dated by the file's last change")
    lines = (
        line
        for (_, dataset), start in zip(found, sweep_starts(found), strict=True)
        for line in SweepPoints(dataset, start).lines()
    )
    written: Counter[str] = Counter()
    try:
        with connect(settings) as connection:
            for batch in _batches(lines):
                connection.write(batch)
                written.update(line.partition(",")[0] for line in batch)
    except WriteError as error:
        after = f" after {written.total():,} points" if written else ""
        again = printable(shlex.join(["bootmatrix", "push", *map(str, paths)]))
        raise BootmatrixError(
            f"the push to {settings.url} failed{after}: {error}\n"
            f"The results stay on disk, and it is harmless to push them again: {again}"
        ) from None
    counts = (_counted(written[name], name) for name in ("sweep", "boot", "sample", "comparison"))
    return f"Pushed {', '.join(counts)} to '{settings.bucket}' at {settings.url}"


def _batches(lines: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for line in lines:
        batch.append(line)
        characters += len(line)
        if len(batch) == BATCH_LINES or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
