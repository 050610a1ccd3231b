"""Boots that lie far from the others. They are pointed out, and stay in the comparison."""

import numpy as np
from scipy.special import stdtr

from bootmatrix.analysis.arrays import FLAT, Flags, Floats, count_and_mean, divide, zero_filled
from bootmatrix.analysis.blocks import Fit

_FALSE_ALARMS = 0.01
"""The chance of flagging a boot of a well-behaved series."""
_FEWEST_DF = 3
_SMALLEST = 0.01
"""However steady the others are, a boot within 1% of them is not worth a warning."""


def outliers(values: Floats, fit: Fit) -> Flags:
    """At most one boot of each series: its largest studentised residual, if chance cannot explain that."""
    count, mean = count_and_mean(values, axis=-2)
    deviations = zero_filled(values - mean[..., None, :])
    present = ~np.isnan(values)
    # Without rounds to lean on, a boot can only be held against the others of its config.
    in_rounds = (fit.df > 0)[..., None, None]
    residuals = np.where(in_rounds, zero_filled(fit.residuals), deviations)
    freedom = np.where(in_rounds, fit.freedom, present * (1 - 1 / count.clip(1))[..., None, :]).round(9)

    explained = zero_filled(divide(residuals**2, freedom))
    largest = explained.max((-2, -1), keepdims=True)
    # Two boots of one round mirror each other: blame the one that is further from its own config.
    blame = np.where(explained >= largest * (1 - 1e-6), np.abs(deviations), -1)
    suspect = blame == blame.max((-2, -1), keepdims=True)

    df = np.rint(freedom.sum((-2, -1), keepdims=True)) - 1
    rest = np.maximum(divide((residuals**2).sum((-2, -1), keepdims=True) - largest, df), FLAT**2)
    chance = 2 * stdtr(df, -np.sqrt(largest / rest)) * present.sum((-2, -1), keepdims=True)
    far = np.abs(divide(residuals, freedom)) > _SMALLEST
    flagged: Flags = suspect & far & (df >= _FEWEST_DF) & (chance < _FALSE_ALARMS)
    return flagged
