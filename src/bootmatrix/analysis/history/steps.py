"""Finding steps in one series of nights.

The nights are judged in order, each time from the nights up to then alone, and a step once found is final.
A search over the whole series would move or withdraw its steps as the series grows.
"""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtr

from bootmatrix.analysis.arrays import FLAT, Flags, Floats, divide, zero_filled
from bootmatrix.analysis.history.fit import StepFit, fit_step
from bootmatrix.analysis.model import DEFAULT_MARGIN

LEAST_NIGHTS = 3
"""On each side of a step."""
SIDE_NIGHTS = 20
"""A step is found within so many nights, or never."""

_WINDOW = 2 * SIDE_NIGHTS
_CHANCE = 2e-5
"""The p-value that a config's series share. It is so small because every night brings another look."""
_ODD_DEVIATIONS = 5
# In units of a night's variance, so each is twice the logarithm of a likelihood ratio.
_LEAD_OVER_DRIFT = 10
_HEAD_START_OF_AN_UPDATE = 8
_MEDIAN_JUMP = 0.954
"""The median distance between two draws of a standard normal variable."""


@dataclass(frozen=True)
class Nights:
    """The last axis is the night, oldest first."""

    level: Floats
    """The mean over the night's boots of their signed log values."""
    boots: Floats
    boot_variance: Floats
    """Between the night's boots, scaled so that its median is the true variance. NaN for one boot."""
    rounding_variance: Floats
    tests: Floats
    """How many series of the same config and host are searched that night."""
    updated: Floats
    """1 where kernel, microcode or BIOS differ from the night before, else 0."""

    def windows(self, start: int) -> "Nights":
        """A row for each night from `start` on, which ends with that night. NaN pads it on the left."""
        padding = np.full(_WINDOW - 1, np.nan)
        padded = (np.concatenate([padding, getattr(self, field.name)[start:]]) for field in fields(self))
        return Nights(*(sliding_window_view(values, _WINDOW) for values in padded))


@dataclass(frozen=True)
class Step:
    place: int
    """The first night at the new level."""
    before: float
    after: float


def find_steps(nights: Nights) -> list[Step]:
    steps: list[Step] = []
    while step := _first_step(nights, steps[-1].place if steps else 0):
        steps.append(step)
    ends = [*(step.place for step in steps), len(nights.level)][1:]
    return [_refined(step, nights.level[step.place : end]) for step, end in zip(steps, ends, strict=True)]


def _first_step(nights: Nights, start: int) -> Step | None:
    if len(nights.level) - start < 2 * LEAST_NIGHTS:
        return None
    is_step, fit = _judge(nights.windows(start), _usual_levels(nights.level[start:]))
    if not is_step.any():
        return None
    row = int(is_step.argmax())
    return Step(start + row + 1 - fit.nights_since.item(row), fit.before.item(row), fit.after.item(row))


def _refined(step: Step, since: Floats) -> Step:
    """The nights that followed the finding sharpen its size, unless they went back to the old level."""
    since = since[:SIDE_NIGHTS]
    stayed = since[np.abs(since - step.after) < np.abs(since - step.before)]
    return replace(step, after=float(np.median([step.after, *stayed])))


def _usual_levels(level: Floats) -> Floats:
    """By window, the median of the five nights around each: it follows a step, but not two bad nights."""
    medians = np.sort(sliding_window_view(level, 5), axis=-1)[:, 2]
    newest = np.arange(len(level))[:, None]
    first_of_five = np.minimum(newest + np.arange(1 - _WINDOW, 1) - 2, newest - 4)
    usual: Floats = medians[first_of_five.clip(0)]
    return usual


def _judge(windows: Nights, usual: Floats) -> tuple[Flags, StepFit]:
    """For each window, whether the step that fits it best is to be believed."""
    boots = _median(windows.boots)
    of_boots = zero_filled(divide(_median(windows.boot_variance), boots))
    floor = np.fmax(np.fmax(of_boots, _median(windows.rounding_variance)), FLAT**2)
    rough = np.fmax(floor, (_median(np.abs(np.diff(windows.level))) / _MEDIAN_JUMP) ** 2)
    # A night with few boots counts for less. One with many gains nothing, since they share its luck.
    weight = zero_filled(np.minimum(windows.boots / boots, 1))
    is_kept = weight * (windows.level - usual) ** 2 <= _ODD_DEVIATIONS**2 * rough
    head_start = _HEAD_START_OF_AN_UPDATE * rough * zero_filled(windows.updated)
    fit = fit_step(windows.level, weight * is_kept, head_start)

    nights_df = np.maximum(is_kept.sum(-1, keepdims=True) - 2, 1)
    of_nights = fit.residue / nights_df
    variance = np.maximum(of_nights, floor)
    # Where the boots explain the noise of the nights, they help to measure it. A median uses half of them.
    boots_df = ((windows.boots - 1) * is_kept).sum(-1, keepdims=True, where=is_kept) / 2
    df = nights_df + boots_df * (of_nights <= 2 * of_boots)
    chance = 2 * stdtr(df, -np.sqrt(fit.gain / variance))

    newest = windows.level[:, -LEAST_NIGHTS:]
    is_step = (
        (chance * windows.tests[:, -1:] < _CHANCE)
        & (np.abs(fit.after - fit.before) >= np.log1p(DEFAULT_MARGIN))
        & (fit.lead_over_drift > _LEAD_OVER_DRIFT * variance)
        & (np.abs(newest - fit.after) < np.abs(newest - fit.before)).all(-1, keepdims=True)
        & (fit.fewest_nights >= LEAST_NIGHTS)
        & (fit.nights_since <= SIDE_NIGHTS)
    )
    return is_step, fit


def _median(rows: Floats) -> Floats:
    """As a column, passing over NaN. numpy's own is slower, and warns of empty rows."""
    count = (~np.isnan(rows)).sum(-1, keepdims=True)
    middle = np.concatenate([(count - 1) // 2, count // 2], axis=-1)
    median: Floats = np.take_along_axis(np.sort(rows), middle, -1).mean(-1, keepdims=True)
    return median
