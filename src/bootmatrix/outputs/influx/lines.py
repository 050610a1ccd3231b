"""One point as a line that InfluxDB stores as it was meant."""

import re
from collections.abc import Mapping
from functools import lru_cache

from influxdb_client.client.write.point import Point

Field = str | float | bool | None

_LONGEST_TEXT = 16_000
"""Characters. In UTF-8 they stay under the 64 KB that InfluxDB documents for a string."""

# A tag cannot hold a control character or end in a backslash. Look-alikes keep such names apart.
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(0x20)}
_LAST_BACKSLASH = re.compile(r"\\\Z")


def line(measurement: str, tags: Mapping[str, str], fields: Mapping[str, Field], time_ns: int) -> str:
    point = Point(measurement).time(time_ns)
    for name, text in tags.items():
        point.tag(name, _tag(text))
    for name, value in fields.items():
        point.field(name, _field(value))
    return str(point.to_line_protocol())


@lru_cache(maxsize=4096)
def _tag(text: str) -> str:
    return _LAST_BACKSLASH.sub("\uff3c", text.translate(_CONTROL_PICTURES))


def _field(value: Field) -> Field:
    if isinstance(value, str):
        return " ".join(value[:_LONGEST_TEXT].splitlines())
    # The first write fixes a field's type, so no number is ever sent as an integer.
    return value if value is None or isinstance(value, bool) else float(value)
