"""The change in each symbol's time for a unit of work, with false discoveries held down over all of them.

A symbol's time is its share of the profile times the whole. The whole moves from boot to boot for all
symbols alike, so it is allowed for once. The shares are many and each has few boots, so they borrow their
noise from each other. Each of the two gets half of the error rate.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, polygamma, stdtr

from bootmatrix.analysis.arrays import Floats
from bootmatrix.analysis.explanation.profiles import KERNEL, Sides, critical_t
from bootmatrix.mitigations.linux.symbols import mitigation_of

RARE = "[rare symbols]"
_LEAST_SAMPLES = 2
"""A symbol with fewer in an average boot could show nothing, and would only raise the bar for the others."""
_USUAL_SPREAD = 0.05
"""Beyond the chance of sampling, a share is first expected to move by this fraction between boots."""
_LEAST_TO_BORROW, _MOST_BORROWED = 10, 8


@dataclass(frozen=True)
class Change:
    """Times are shares of the baseline's whole time for a unit of work."""

    symbol: str
    mitigation: str | None
    kernel: bool
    baseline_time: float
    delta: float
    low: float | None
    high: float | None

    @property
    def is_finding(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)


def symbol_changes(sides: Sides, level: float) -> list[Change]:
    return _changes(sides, level, lambda symbol: symbol, _mitigation)


def mitigation_changes(sides: Sides, level: float) -> list[Change]:
    found = _changes(sides, level, lambda symbol: (_mitigation(symbol) or RARE) + KERNEL, _plain)
    return [one for one in found if one.symbol != RARE]


def _plain(symbol: str) -> str:
    return symbol.removesuffix(KERNEL)


def _mitigation(symbol: str) -> str | None:
    return mitigation_of(_plain(symbol)) if symbol.endswith(KERNEL) else None


def _changes(
    sides: Sides, level: float, row_of: Callable[[str], str], mitigation: Callable[[str], str | None]
) -> list[Change]:
    boots = sides.both
    rows: dict[str, Floats] = defaultdict(lambda: np.zeros(len(boots)))
    for place, boot in enumerate(boots):
        for symbol, time in boot.symbols.items():
            rows[row_of(symbol)][place] += time
    wholes = np.array([sum(boot.symbols.values()) for boot in boots])
    # Time off the CPU has no samples, so the chance in a share goes by the time that one sample stands for.
    grain = np.array([boot.sample_seconds for boot in boots])
    for name in [name for name, times in rows.items() if (times / grain).mean() < _LEAST_SAMPLES]:
        times = rows.pop(name)
        rows[RARE] += times
    unit = sides.split(wholes)[0].mean()
    times = np.column_stack(list(rows.values())) / unit
    deltas, reaches = sides.difference(times), _reaches(sides, times, grain / wholes, level)
    changes = [
        Change(
            _plain(name),
            None if name == RARE else mitigation(name),
            name.endswith(KERNEL),
            float(before),
            float(delta),
            *((None, None) if np.isnan(reach) else (float(delta - reach), float(delta + reach))),
        )
        for name, before, delta, reach in zip(
            rows, sides.split(times)[0].mean(0), deltas, reaches, strict=True
        )
    ]
    return sorted(changes, key=lambda one: (-abs(one.delta), one.symbol))


def _reaches(sides: Sides, times: Floats, grain: Floats, level: float) -> Floats:
    """Returns half-widths that leave out zero for just the discoveries of Benjamini and Hochberg's rule."""
    if sides.df < 1:
        return np.full(times.shape[1], np.nan)
    wholes = times.sum(1, keepdims=True)
    shares = times / wholes
    of_whole = critical_t(sides.df, level / 2) * np.sqrt(sides.covariance(wholes, wholes)) * shares.mean(0)
    # Each side's shares are weighed by its own whole, which can be many times the other's.
    scale = np.concatenate([np.full(side.shape, side.mean()) for side in sides.split(wholes)])
    by_chance, usual = (
        sum(side.mean(0) / len(side) for side in sides.split(variances * scale**2))
        for variances in ((shares + grain[:, None]) * grain[:, None], (_USUAL_SPREAD * shares) ** 2)
    )
    seen = sides.covariance(shares * scale, shares * scale)
    variances, df = _moderated(seen, np.asarray(by_chance + usual), sides.df)
    errors = np.sqrt(np.maximum(variances, by_chance))
    p_values = np.sort(2 * stdtr(df, (of_whole - abs(sides.difference(times))) / errors))
    levels = level / 2 * np.arange(1, len(p_values) + 1) / len(p_values)
    return np.asarray(of_whole + critical_t(df, levels[p_values < levels].max(initial=levels[0])) * errors)


def _moderated(seen: Floats, expected: Floats, df: int) -> tuple[Floats, float]:
    """Pulls each variance to what is usual for its size, as far as the variances are alike."""
    if len(seen) < _LEAST_TO_BORROW:
        return seen, df
    logs = np.log((seen / expected).clip(1e-4)) - digamma(df / 2) + np.log(df / 2)
    choices = np.linspace(0.5, _MOST_BORROWED, 16)
    excess = logs.var(ddof=1) - polygamma(1, df / 2)
    borrowed = float(choices[abs(polygamma(1, choices / 2) - excess).argmin()])
    usual = np.exp(logs.mean() + digamma(borrowed / 2) - np.log(borrowed / 2))
    # A symbol that is plainly noisier than the others keeps its own variance.
    return np.maximum((borrowed * usual * expected + df * seen) / (borrowed + df), seen), borrowed + df
