"""A deletion in the words of each version: InfluxQL for 1.x, and a predicate for 2.x."""

import numpy as np

from bootmatrix.outputs.influx.stale import Range


def as_statement(part: Range) -> str:
    terms = [f'"{name}" = ' + _quoted(text, "'") for name, text in part.tags]
    terms += [f"time >= {part.first}", f"time <= {part.last}"]
    return f'DELETE FROM "{part.measurement}" WHERE {" AND ".join(terms)}'


def as_request(part: Range) -> dict[str, str]:
    """It ends a nanosecond late, so it covers `last` whether or not the server includes the end."""
    terms = [f'"{name}"=' + _quoted(text, '"') for name, text in part.tags]
    return {
        "predicate": " AND ".join([f'_measurement="{part.measurement}"', *terms]),
        "start": f"{np.datetime64(part.first, 'ns')}Z",
        "stop": f"{np.datetime64(part.last + 1, 'ns')}Z",
    }


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark
