"""How much of a change in time is the change in the price of entering the kernel."""

import math
from dataclasses import dataclass
from statistics import fmean, geometric_mean

import numpy as np

from bootmatrix.analysis.arrays import Floats
from bootmatrix.analysis.explanation.profiles import Profiled, Sides, critical_t

EVENTS = ("syscalls", "context_switches", "page_faults")
_PRIMITIVES = ("null_call", "context_switch", "page_fault")
_NET_PRICES = np.array([[1, 0, 0], [-2, 1, 0], [-3 / 256, 0, 1]])
"""The timed switch holds a write and a read, and 256 timed faults share three calls. Those count as calls."""


@dataclass(frozen=True)
class Amount:
    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Crossing:
    event: str
    rate: float
    """The workload makes this many a second, at the baseline's speed."""
    added_ns: float
    time: Amount


@dataclass(frozen=True)
class Crossings:
    """Times are what the config adds, as shares of the baseline's time for a unit of work."""

    parts: list[Crossing]
    explained: Amount
    remainder: Amount
    whole: Amount
    share: Amount | None
    """The explained time over the whole change. It is None unless the boots show a change."""


def is_priced(boot: Profiled) -> bool:
    has_prices = all(min(boot.prices.get(name) or [0]) > 0 for name in _PRIMITIVES)
    return has_prices and all(event in boot.perf.events for event in EVENTS)


def crossings(sides: Sides, level: float, is_different: bool) -> Crossings:
    boots = sides.both
    counts = np.array(
        [[boot.perf.events[event] / boot.perf.counted_work for event in EVENTS] for boot in boots]
    )
    timed = np.array([[geometric_mean(boot.prices[name]) for name in _PRIMITIVES] for boot in boots])
    prices, seconds = timed @ _NET_PRICES.T, np.array([boot.perf.unit_seconds for boot in boots])
    unit = sides.split(seconds)[0].mean()
    # Both sides get the same counts, so that only prices differ. What more calls cost is in the remainder.
    old, new = sides.split(counts)
    counts = np.tile((old + new) / 2, (2, 1)) if sides.is_paired else (old.mean(0) + new.mean(0))[None] / 2
    # Calls on several busy CPUs go on side by side.
    cpus = max(1, fmean(boot.perf.busy_cpus for boot in boots))
    parts, wholes = 1e-9 * counts * prices / cpus / unit, seconds / unit
    explained = parts.sum(1)

    def amount(values: Floats) -> Amount:
        value = float(sides.difference(values))
        if sides.df < 1:
            return Amount(value)
        reach = critical_t(sides.df, level) * math.sqrt(sides.covariance(values, values))
        return Amount(value, value - reach, value + reach)

    return Crossings(
        [
            Crossing(event, float(count / unit), float(added), amount(times))
            for event, count, added, times in zip(
                EVENTS, counts.mean(0), sides.difference(prices), parts.T, strict=True
            )
        ],
        amount(explained),
        amount(wholes - explained),
        amount(wholes),
        _share(sides, explained, wholes, level) if is_different else None,
    )


def _share(sides: Sides, part: Floats, whole: Floats, level: float) -> Amount | None:
    """Fieller's interval allows for the noise of both, and for their moving together from boot to boot."""
    x, y = float(sides.difference(part)), float(sides.difference(whole))
    if sides.df < 1:
        return None
    xx, xy, yy = (
        critical_t(sides.df, level) ** 2 * float(sides.covariance(*pair))
        for pair in ((part, part), (part, whole), (whole, whole))
    )
    a, b, c = y * y - yy, x * y - xy, x * x - xx
    if a <= 0:
        return None
    reach = math.sqrt(max(b * b - a * c, 0))
    return Amount(x / y, (b - reach) / a, (b + reach) / a)
