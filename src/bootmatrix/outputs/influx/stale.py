"""Points that a database holds and the record does not, and the ranges whose deletion removes them."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

_POINT = ["series", "time"]
_TAG = re.compile(r"(?<!\\),(\w+)=((?:[^,]|(?<=\\),)+)")
_GAP = 10**7
"""Nanoseconds. The points of a boot lie closer together than this, and two sweeps much further apart."""
_MOST_NAMED = 5


@dataclass(frozen=True)
class Range:
    """The points of a measurement that have these tags, from `first` to `last` inclusive."""

    measurement: str
    tags: tuple[tuple[str, str], ...]
    first: int
    last: int


def stale_points(held: pl.DataFrame, wanted: pl.DataFrame) -> pl.DataFrame:
    """Those that are withdrawn, or have a field that is. Writing a point again keeps its old fields."""
    old, new = (pl.col(name).cast(pl.String).str.split(",") for name in ("fields", "fields_right"))
    differing = held.join(wanted, [*_POINT, "fields"], "anti").join(wanted, _POINT, "left")
    is_stale = new.is_null() | (old.list.set_difference(new).list.len() > 0)
    return differing.filter(is_stale).select(held.columns)


def ranges(stale: pl.DataFrame) -> list[Range]:
    """A deletion is slow, so a range covers a whole host. Its good points must be written again."""
    times: dict[tuple[str, tuple[tuple[str, str], ...]], set[int]] = {}
    for series, of_series in stale.group_by("series").agg("time").iter_rows():
        measurement, tags = parsed(series)
        if "host" in tags:
            tags = {name: tags[name] for name in ("experiment", "host")}
        times.setdefault((measurement, tuple(tags.items())), set()).update(of_series)
    found: list[Range] = []
    for subject, of_subject in sorted(times.items()):
        ordered = sorted(of_subject)
        first = ordered[0]
        for time, following in zip(ordered, [*ordered[1:], None], strict=True):
            if following is None or following - time > _GAP:
                found.append(Range(*subject, first, time))
                first = following or 0
    return found


@lru_cache(maxsize=1 << 15)
def parsed(series: str) -> tuple[str, dict[str, str]]:
    """The measurement and the tags of a series key."""
    tags = {name: re.sub(r"\\([, =])", r"\1", text) for name, text in _TAG.findall(series)}
    return series.partition(",")[0], tags


def described(stale: pl.DataFrame) -> str:
    """Such as "1 in boot, 15 in sample (skylake under off)"."""
    counts: Counter[str] = Counter()
    places = set()
    for series, count in stale.unique(_POINT).group_by("series").len().iter_rows():
        measurement, tags = parsed(series)
        counts[measurement] += count
        if "config" in tags:
            places.add(f"{tags['host']} under {tags['config']}")
    named = sorted(places)[:_MOST_NAMED] + ["others"] * (len(places) > _MOST_NAMED)
    sizes = ", ".join(f"{count:,} in {measurement}" for measurement, count in sorted(counts.items()))
    return f"{sizes} ({', '.join(named)})" if named else sizes
