"""A chart's horizontal axis. One wild value or interval must not squeeze all the rest into a corner."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bootmatrix.outputs.report.charts import drawing
from bootmatrix.outputs.report.charts.labels import text_width
from bootmatrix.outputs.report.palette import MUTED, RULE, Colour

HEIGHT = 20
_PADDING = 10
_REACH = 2
"""An axis grows on either side by at most this many times the span of what it must show."""


@dataclass(frozen=True)
class Axis:
    least: float
    most: float
    left: float
    width: float

    @classmethod
    def around(cls, needed: Sequence[float], wanted: Iterable[float], left: float, width: float) -> "Axis":
        """Holds all that is `needed`, and what is `wanted` unless that is far away."""
        least, most = min(needed), max(needed)
        reach = _REACH * (most - least)
        held = [least, most, *(value for value in wanted if least - reach <= value <= most + reach)]
        return cls(min(held), max(held), left, width)

    @property
    def scale(self) -> float:
        return (self.width - 2 * _PADDING) / (self.most - self.least)

    def x(self, value: float) -> float:
        return self.left + _PADDING + (min(max(value, self.least), self.most) - self.least) * self.scale

    def beyond(self, value: float) -> int:
        """Returns 0 for a value on the axis, and else the direction in which it lies."""
        return (value > self.most) - (value < self.least)

    def interval(self, low: float, high: float, y: float, colour: Colour) -> Iterator[str]:
        yield drawing.line(self.x(low), y, self.x(high), y, colour, 2.5)
        for end in (low, high):
            if direction := self.beyond(end):
                yield drawing.arrow(self.x(end), y, direction, colour)

    def grid(self, ticks: Iterable[tuple[float, str]], top: float, bottom: float) -> Iterator[str]:
        """A tick whose label has no room gives way to those that are nearer to zero."""
        taken: list[tuple[float, float]] = []
        for value, label in sorted(ticks, key=lambda tick: abs(tick[0])):
            x, half = self.x(value), text_width(label) / 2 + 3
            if not self.beyond(value) and all(abs(x - other) >= half + room for other, room in taken):
                taken.append((x, half))
                yield drawing.line(x, top, x, bottom, RULE if value else MUTED)
                yield drawing.text(x, bottom + HEIGHT / 2, [label], "middle", colour=MUTED)


def round_values(least: float, most: float, about: int) -> list[float]:
    """Returns about so many multiples of 1, 2 or 5 times a power of ten."""
    rough = (most - least) / about
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * 0.8)
    return [at * step for at in range(math.ceil(least / step), math.floor(most / step) + 1)]
