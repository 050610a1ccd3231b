"""Line protocol that InfluxDB stores as it was meant, and the time of each point.

A time comes from the record alone, so a second push replaces the first. InfluxDB keeps one point for each
series and time, so boots and runs must differ in theirs. The official client's `Point` would take two
minutes for a million samples, and changes some tags silently.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path

from bootmatrix.results.dataset import Dataset

Field = str | float | bool | None

_LONGEST_TEXT = 16_000
"""In UTF-8, this many characters stay under the 64 KB that InfluxDB documents for a string."""

# A tag cannot hold a control character or end in a backslash. After a backslash, InfluxDB 1.6 takes an
# escaped space for the end of the tags, and can then misread the line. Look-alikes keep such names apart.
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(0x20)}
_UNSAFE_BACKSLASH = re.compile(r"\\(?= |\Z)")


def line(measurement: str, tags: Mapping[str, str], fields: Mapping[str, Field], time_ns: int) -> str:
    return f"{series_key(measurement, tags)} {field_set(fields)} {time_ns}"


def series_key(measurement: str, tags: Mapping[str, str]) -> str:
    """The names of measurements, tags and fields are our own, and need no escaping."""
    return measurement + "".join(map(_tag, sorted(tags.items())))


def field_set(fields: Mapping[str, Field]) -> str:
    return ",".join(filter(None, map(_field, fields, fields.values())))


def tag_text(text: str) -> str:
    """Returns the text as a tag will hold it."""
    return _UNSAFE_BACKSLASH.sub("\uff3c", text.translate(_CONTROL_PICTURES))


@lru_cache(maxsize=4096)
def _tag(tag: tuple[str, str]) -> str:
    name, text = tag
    return f",{name}=" + re.sub("[, =]", r"\\\g<0>", tag_text(text)) if text else ""


@lru_cache(maxsize=4096, typed=True)
def _field(name: str, value: Field) -> str:
    """Returns `name=value`, or an empty text for a value that InfluxDB cannot hold."""
    if isinstance(value, str):
        text = " ".join(value[:_LONGEST_TEXT].splitlines())
        return f'{name}="' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(value, bool):
        return f"{name}={str(value).lower()}"
    # The first write fixes a field's type, so no number is ever sent as an integer.
    return f"{name}={float(value)!r}" if value is not None and math.isfinite(value) else ""


BootKey = tuple[str, str, int, str]
"""A boot is known by its host, config, round and group."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SECOND = 10**9


def nanoseconds(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1) * 1000


def sweep_start(path: Path, dataset: Dataset) -> int:
    """A file without a time is dated by its last change."""
    return nanoseconds(dataset.time) if dataset.time else int(path.stat().st_mtime) * SECOND


def boot_starts(dataset: Dataset, start: int) -> dict[BootKey, int]:
    """Imported boots have no times, so they follow each other at steps that leave room for the runs."""
    if dataset.sweeps:
        sweep = dataset.sweeps[0]
        return {
            (boot.host, boot.config, boot.round, sweep.group_of(boot)): nanoseconds(boot.started)
            for boot in sweep.boots
        }
    step = 10 ** max(3, len(str(dataset.samples["run"].max())))
    boots = dataset.samples.select("host", "config", "round", "group").unique().rows()
    places = {place: number for number, place in enumerate(sorted({boot[2:] for boot in boots}))}
    return {boot: start + places[boot[2:]] * step for boot in sorted(boots)}


BATCH_LINES = 5000


BATCH_CHARACTERS = 2_000_000
"""A batch stays well under the 25 MB that InfluxDB takes in one request."""


def batches(lines: Iterable[str]) -> Iterator[list[str]]:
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
