"""Telling a step from a level that wanders, as with the temperature of a room.

A night is its level, plus the mean noise of its boots, plus noise of its own that follows the night before
as an AR(1) process. How large that is and how long it lasts are unknown, so a grid of both is averaged over.
"""

from functools import cache

import numpy as np

from bootmatrix.analysis.arrays import FLAT, Floats

_SIZES = (0.3, 1, 3, 10, 30, 100, 1000, 1e5)
"""The variance of the nights' own noise, in units of what the boots give a night."""
_MEMORIES = (0, 0.5, 0.8, 0.9)
_SIZE, _MEMORY = np.array([(0, 0), *((size, memory) for size in _SIZES for memory in _MEMORIES)]).T
_USUAL_STEP = 5
"""In deviations of a night."""
_SHIFTS = np.array([0, -0.5, 0.5])
_LOG_PRIOR_OF_SHIFTS = np.log([0.9, 0.05, 0.05])
"""A step can come in the middle of a night."""


def log_odds_of_step(level: Floats, place: int, boot_squares: float, boot_df: float, calm: float) -> float:
    """The log Bayes factor of a step at `place` against none.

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
    """For each model, the inverse covariance with the unknown level integrated out, and its log weight."""
    lag = np.abs(np.subtract.outer(np.arange(nights), np.arange(nights)))
    covariance = np.eye(nights) + _SIZE[:, None, None] * _MEMORY[:, None, None] ** lag
    inverse = np.linalg.inv(covariance)
    sums = inverse.sum(-1)
    total = sums.sum(-1)
    precision = inverse - sums[:, :, None] * sums[:, None, :] / total[:, None, None]
    return precision, -(np.linalg.slogdet(covariance).logabsdet + np.log(total)) / 2
