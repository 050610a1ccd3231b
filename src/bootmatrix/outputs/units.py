"""Measured values in the unit that suits their size: "4.40 ms" for 4,396,148 ns."""

from bisect import bisect
from functools import lru_cache

from bootmatrix.outputs import phrases

_LADDERS = (
    (1000, ("ns", "us", "ms", "s")),
    (1000, ("ns", "µs", "ms", "s")),
    (1000, ("nJ", "uJ", "mJ", "J", "kJ")),
    (1000, ("Hz", "kHz", "MHz", "GHz")),
    (1000, ("B", "kB", "MB", "GB", "TB")),
    (1024, ("KiB", "MiB", "GiB", "TiB")),
)
_COUNTS = ((1.0, ""), (1e6, "M"), (1e9, "G"), (1e12, "T"))
_ROUNDS_UP = 0.9995
"""From this share of a step on, three digits would read 1,000 in the unit below."""


def scaled(first: float, second: float, unit: str) -> tuple[str, str, str]:
    """Returns two values and the unit that they share, which is chosen for the smaller one."""
    starts, steps = _steps(unit)
    smaller = min(abs(first), abs(second))
    size, suffix, name = steps[max(bisect(starts, smaller) - 1, 0)]
    if size == 1 or not 1e-3 <= smaller / size < 1e6:
        return phrases.number(first), phrases.number(second), unit
    return _digits(first / size) + suffix, _digits(second / size) + suffix, name


def quantities(first: float, second: float, unit: str) -> list[str]:
    *values, name = scaled(first, second, unit)
    return [f"{value} {name}".rstrip() for value in values]


def quantity(value: float, unit: str) -> str:
    return quantities(value, value, unit)[0]


@lru_cache(maxsize=1024)
def _steps(unit: str) -> tuple[list[float], list[tuple[float, str, str]]]:
    """Returns where each step starts, and its size, suffix and unit. What follows a slash stays as it is."""
    head, slash, per = unit.partition("/")
    steps = [(size, suffix, unit) for size, suffix in _COUNTS]
    for factor, names in reversed(_LADDERS):
        if head in names:
            own = names.index(head)
            steps = [(float(factor) ** (at - own), "", name + slash + per) for at, name in enumerate(names)]
    return [size * _ROUNDS_UP for size, _, _ in steps], steps


def _digits(value: float) -> str:
    size = abs(value)
    return phrases.number(value) if size >= 1e12 else f"{value:,.{(size < 9.995) + (size < 99.95)}f}"
