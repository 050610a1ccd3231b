"""Finding steps in one series of nights.

The nights are judged in order, each time from the nights up to then alone, and a step once found is final.
A search over the whole series would move or withdraw its steps as the series grows.
"""

from dataclasses import dataclass, fields, replace
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtr

from bootmatrix.analysis.arrays import FLAT, Flags, Floats, Integers, divide, zero_filled
from bootmatrix.analysis.model import DEFAULT_MARGIN


@dataclass(frozen=True)
class StepFit:
    """Two levels for each window, by weighted least squares. Every array is a column."""

    before: Floats
    after: Floats
    nights_since: Integers
    fewest_nights: Integers
    """The number of nights with a weight on the side of the step that has fewer."""
    gain: Floats
    """The sum of squares that the step explains."""
    lead_over_drift: Floats
    """How much more of the sum of squares a step can explain than a straight line."""
    residue: Floats


def fit_step(level: Floats, weight: Floats, head_start: Floats) -> StepFit:
    """A row is a window. `head_start` favours a night as the first at the new level."""

    def total(values: Floats) -> Floats:
        return (weight * values).sum(-1, keepdims=True)

    whole = weight.sum(-1, keepdims=True)
    mean = divide(total(zero_filled(level)), whole)
    centred = zero_filled(level - mean)
    # Column i is for a step between the nights i and i + 1.
    weights, sums, counts = (values.cumsum(-1)[:, :-1] for values in (weight, weight * centred, weight > 0))
    fewest = np.minimum(counts, (weight > 0).sum(-1, keepdims=True) - counts)
    before, after = divide(sums, weights), divide(-sums, whole - weights)
    gains = np.where(fewest > 0, sums * (before - after), 0)
    scores = np.where(fewest > 0, gains + head_start[:, 1:], -1)
    # Counting from the end, a tie leaves a bad night before the step.
    nights_since = scores[:, ::-1].argmax(-1, keepdims=True) + 1
    best = level.shape[-1] - 1 - nights_since
    gain = np.take_along_axis(gains, best, -1)
    night = np.arange(level.shape[-1], dtype=np.float64)
    night = night - divide(total(night), whole)
    return StepFit(
        before=mean + np.take_along_axis(before, best, -1),
        after=mean + np.take_along_axis(after, best, -1),
        nights_since=nights_since,
        fewest_nights=np.take_along_axis(fewest, best, -1),
        gain=gain,
        lead_over_drift=gains.max(-1, keepdims=True) - divide(total(night * centred) ** 2, total(night**2)),
        residue=total(centred**2) - gain,
    )


LEAST_NIGHTS = 3
"""A step needs this many nights on each side."""
SIDE_NIGHTS = 20
"""A step is found within so many nights, or never."""

_WINDOW = 2 * SIDE_NIGHTS
_CHANCE = 2e-5
"""The p-value that a config's series share. It is so small because every night brings another look."""
_ODDS = 2000
"""How much likelier than a wandering level a step must be, for each of a config's series."""
_CALM_OF_PAIRS = 10
"""The prior odds that a cost does not wander. What moves the whole host cancels inside a round."""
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
    """The variance between a night's boots, scaled so that its median is the true one. One boot gives NaN."""
    boot_squares: Floats
    """The sum of squares between the night's boots."""
    rounding_variance: Floats
    tests: Floats
    """How many series of the same config and host are searched that night."""
    paired: Floats
    """This is 1 for a cost that is taken inside rounds, and else 0."""
    updated: Floats
    """This is 1 where kernel, microcode or BIOS differ from the night before, and else 0."""

    def windows(self, start: int) -> "Nights":
        """Returns a window for each night from `start` on, which ends with that night and is NaN-padded."""
        since = np.array([getattr(self, field.name)[start:] for field in fields(self)])
        padded = np.hstack([np.full((len(since), _WINDOW - 1), np.nan), since])
        return Nights(*sliding_window_view(padded, _WINDOW, axis=1))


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
    windows = nights.windows(start)
    is_candidate, is_kept, fit = _judge(windows, _usual_levels(nights.level[start:]))
    for row in np.flatnonzero(is_candidate).tolist():
        if _outweighs_wandering(windows, is_kept, fit, row):
            place = start + row + 1 - fit.nights_since.item(row)
            return Step(place, fit.before.item(row), fit.after.item(row))
    return None


def _outweighs_wandering(windows: Nights, is_kept: Flags, fit: StepFit, row: int) -> bool:
    level, before, after = windows.level[row], fit.before.item(row), fit.after.item(row)
    # An odd night of about the step's size shows that the host goes there by itself, so it counts.
    counts = is_kept[row] | (np.abs(level - (before + after) / 2) < abs(after - before))
    is_after = (np.arange(_WINDOW, 0, -1) <= fit.nights_since.item(row))[counts]
    boots, of_nights = windows.boots[row, counts], windows.boot_squares[row, counts]
    # The models take all nights to be equally noisy, so one with fewer boots is drawn towards its level.
    fitted = np.where(is_after, after, before)
    level = fitted + (level[counts] - fitted) * np.sqrt(boots / boots.max())
    df = (boots - 1).sum()
    squares = of_nights.sum() / boots.max() + (len(boots) + df) * _tick_variance(boots, of_nights)
    calm = _CALM_OF_PAIRS if windows.paired[row, -1] else 1
    odds = log_odds_of_step(level, int(is_after.argmax()), squares, df, calm)
    return bool(odds > np.log(_ODDS * windows.tests[row, -1]))


def _tick_variance(boots: Floats, squares: Floats) -> float:
    """Where a night's boots mostly read the same, the least by which any differ is a tick of the clock."""
    differ = squares > FLAT**2
    if not 0 < differ.sum() < (boots > 1).sum() / 2:
        return 0
    return float((squares[differ] * boots[differ] / (boots[differ] - 1)).min() / 12)


def _refined(step: Step, since: Floats) -> Step:
    """The nights that followed the finding sharpen its size, unless they went back to the old level."""
    since = since[:SIDE_NIGHTS]
    stayed = since[np.abs(since - step.after) < np.abs(since - step.before)]
    return replace(step, after=float(np.median([step.after, *stayed])))


def _usual_levels(level: Floats) -> Floats:
    """Returns the median of the five nights around each, which follows a step but not two bad nights."""
    medians = np.sort(sliding_window_view(level, 5), axis=-1)[:, 2]
    newest = np.arange(len(level))[:, None]
    first_of_five = np.minimum(newest + np.arange(1 - _WINDOW, 1) - 2, newest - 4)
    usual: Floats = medians[first_of_five.clip(0)]
    return usual


def _judge(windows: Nights, usual: Floats) -> tuple[Flags, Flags, StepFit]:
    """Returns by window whether its best step stands among independent nights, those kept, and the step."""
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
    return is_step, is_kept, fit


def _median(rows: Floats) -> Floats:
    """Returns the medians as a column, passing over NaN. NumPy's own is slower, and warns of empty rows."""
    count = (~np.isnan(rows)).sum(-1, keepdims=True)
    middle = np.concatenate([(count - 1) // 2, count // 2], axis=-1)
    median: Floats = np.take_along_axis(np.sort(rows), middle, -1).mean(-1, keepdims=True)
    return median


_SIZES = (0.3, 1, 3, 10, 30, 100, 1000, 1e5)
"""The variance of the nights' own noise, in units of what the boots give a night."""
_MEMORIES = (0, 0.5, 0.8, 0.9)
_SIZE, _MEMORY = np.array([(0, 0), *((size, memory) for size in _SIZES for memory in _MEMORIES)]).T
_USUAL_STEP = 5
"""A step is expected to be about this many standard deviations of a night."""
_SHIFTS = np.array([0, -0.5, 0.5])
_LOG_PRIOR_OF_SHIFTS = np.log([0.9, 0.05, 0.05])
"""A step can come in the middle of a night."""


def log_odds_of_step(level: Floats, place: int, boot_squares: float, boot_df: float, calm: float) -> float:
    """Returns the log Bayes factor of a step at `place` against a level that only wanders.

    A night is its level, plus the mean noise of its boots, plus noise of its own that follows the night
    before as an AR(1) process. Its size and memory are unknown, so a grid of both is averaged over.

    `boot_squares` is scaled to the mean of a night. `calm` is the prior odds that nights add no noise.
    """
    precision, log_weight = _noise_models(len(level))
    log_weight = log_weight + np.log(np.where(_SIZE == 0, calm * (len(_SIZE) - 1), 1))
    level = level - level.mean()
    steps = (np.arange(len(level))[:, None] + 1 - place - _SHIFTS).clip(0, 1)
    of_level = precision @ level
    information = ((precision @ steps) * steps).sum(1)
    squares = of_level @ level + boot_squares
    residue = np.maximum(squares[:, None] - (of_level @ steps) ** 2 / information, FLAT**2)
    power = (len(level) - 1 + boot_df) / 2
    # A step could have had any size, and pays for that freedom.
    freedom = np.log1p(_USUAL_STEP**2 * (1 + _SIZE[:, None]) * information) / 2
    with_step = log_weight[:, None] + _LOG_PRIOR_OF_SHIFTS - freedom - power * np.log(residue)
    without = log_weight - power * np.log(squares)
    return float(np.logaddexp.reduce(with_step.ravel()) - np.logaddexp.reduce(without))


@cache
def _noise_models(nights: int) -> tuple[Floats, Floats]:
    """Returns each model's inverse covariance, with the unknown level integrated out, and its log weight."""
    lag = np.abs(np.subtract.outer(np.arange(nights), np.arange(nights)))
    covariance = np.eye(nights) + _SIZE[:, None, None] * _MEMORY[:, None, None] ** lag
    inverse = np.linalg.inv(covariance)
    sums = inverse.sum(-1)
    total = sums.sum(-1)
    precision = inverse - sums[:, :, None] * sums[:, None, :] / total[:, None, None]
    return precision, -(np.linalg.slogdet(covariance).logabsdet + np.log(total)) / 2
