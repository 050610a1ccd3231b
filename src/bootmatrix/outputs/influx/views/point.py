"""A point of one sweep, short of the tag `experiment` and the field `sweep` that all of them share."""

from typing import NamedTuple

from bootmatrix.outputs.influx.lines import Field


class ViewPoint(NamedTuple):
    measurement: str
    tags: dict[str, str]
    fields: dict[str, Field]
    delay: int = 0
    """Nanoseconds after the start of the sweep."""
