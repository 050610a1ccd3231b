"""The step that fits a window of nights best, for many windows at once."""

from dataclasses import dataclass

import numpy as np

from bootmatrix.analysis.arrays import Floats, Integers, divide, zero_filled


@dataclass(frozen=True)
class StepFit:
    """Two levels for each window, by weighted least squares. Every array is a column."""

    before: Floats
    after: Floats
    nights_since: Integers
    fewest_nights: Integers
    """With a weight, on either side."""
    gain: Floats
    """The sum of squares that the step explains."""
    lead_over_drift: Floats
    """How much more of it a step can explain than a straight line."""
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
