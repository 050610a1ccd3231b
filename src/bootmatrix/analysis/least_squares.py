"""Least squares for `value = round + config + noise`, for many series at once, with boots missing."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtr

from bootmatrix.analysis.arrays import (
    FLAT,
    Flags,
    Floats,
    Integers,
    count_and_mean,
    distinct_rows,
    divide,
    zero_filled,
)


@dataclass(frozen=True)
class Fit:
    """The last axes are round and config, as far as they apply; those before them count the series."""

    values: Floats
    effects: Floats
    own_variance: Floats
    loadings: Floats
    """For noise of variance 1, the effects' covariance is `diag(own_variance) + loadings @ loadings.mT`.

    It is never written out, since it grows with the square of the configs. Like the effects, it holds only
    for differences between configs that rounds connect.
    """
    residuals: Floats
    """A residual is NaN where there is no boot."""
    freedom: Floats
    """The share of a boot's noise that stays in its residual: one minus its leverage."""
    squares: Floats
    df: Integers

    def dilution(self, one: Integers, other: Integers) -> Floats:
        """Returns the variance of the difference between two configs, for noise of variance 1."""
        apart = self.loadings[..., one, :] - self.loadings[..., other, :]
        shared: Floats = np.vecdot(apart, apart)
        return self.own_variance[..., one] + self.own_variance[..., other] + shared


def covariance_times(own_variance: Floats, loadings: Floats, by_config: Floats) -> Floats:
    return own_variance * by_config + (loadings @ (loadings.mT @ by_config[..., None]))[..., 0]


def fit_rounds(values: Floats) -> Fit:
    present = ~np.isnan(values)
    own_variance, loadings, freedom = _design(present)
    centred = centred_in_rounds(values)
    effects = covariance_times(own_variance, loadings, zero_filled(centred).sum(-2))
    residuals = centred - centred_in_rounds(np.where(present, effects[..., None, :], np.nan))
    squares = zero_filled(residuals**2).sum((-2, -1))
    df = np.rint(freedom.sum((-2, -1))).astype(np.int64)
    return Fit(values, effects, own_variance, loadings, residuals, freedom, squares, df)


def chance_of_equal_spreads(fit: Fit) -> Floats:
    """Returns the p-value of an F test of the noisiest config against the rest, allowing for the pick."""
    config_df = fit.freedom.sum(-2)
    spreads = zero_filled(divide(zero_filled(fit.residuals**2).sum(-2), config_df.round(6)))
    noisiest = np.arange(spreads.shape[-1]) == spreads.argmax(-1)[..., None]
    rest = fit_rounds(np.where(noisiest[..., None, :], np.nan, fit.values))
    own_df = fit.df - rest.df
    own = divide(fit.squares - rest.squares, own_df)
    chance = fdtrc(own_df, rest.df, own / np.maximum(divide(rest.squares, rest.df), FLAT**2))
    return np.where(np.isnan(chance), 1.0, chance * (spreads > 0).sum(-1).clip(1))


def centred_in_rounds(values: Floats) -> Floats:
    size = (~np.isnan(values)).sum(-1, keepdims=True)
    return values - divide(zero_filled(values).sum(-1, keepdims=True), size)


def _design(present: Flags) -> tuple[Floats, Floats, Floats]:
    """Solves what depends only on which boots are there. Most series share that, so it is done once each."""
    flat = present.reshape(-1, *present.shape[-2:])
    examples, pattern = distinct_rows(np.packbits(flat.reshape(len(flat), -1), axis=1))
    mask = flat[examples].astype(np.float64)
    rounds, configs = mask.shape[-2:]
    # Either the rounds or the configs can be eliminated. The work grows with the cube of those that stay.
    if configs <= rounds:
        own_variance, loadings = np.zeros((len(mask), configs)), _inverse_root(mask)
    else:
        own_variance = zero_filled(divide(1, mask.sum(-2)))
        loadings = own_variance[..., None] * (mask.mT @ _inverse_root(mask.mT))
    size = mask.sum(-1, keepdims=True).clip(1)
    share = mask / size
    # A boot's leverage is that of its round, and that of its config against the mean of the round.
    of_round = share @ loadings
    own = own_variance[..., None, :]
    leverage = (
        1 / size
        + own * (1 - 2 * share)
        + (own * share**2).sum(-1, keepdims=True)
        + np.vecdot(loadings, loadings)[..., None, :]
        - 2 * of_round @ loadings.mT
        + np.vecdot(of_round, of_round)[..., None]
    )
    pattern = pattern.reshape(present.shape[:-2])
    return own_variance[pattern], loadings[pattern], (mask * (1 - leverage))[pattern]


def _inverse_root(mask: Floats) -> Floats:
    """Returns a square root of the covariance of the columns' effects, once the rows' are eliminated."""
    share = mask / mask.sum(-1, keepdims=True).clip(1)
    information = mask.sum(-2)[..., None] * np.eye(mask.shape[-1]) - share.mT @ mask
    # Only differences between columns that rows connect are defined, hence a pseudo-inverse.
    roots, vectors = np.linalg.eigh(information)
    inverse_root: Floats = vectors / np.sqrt(np.where(roots > 1e-9, roots, np.inf))[..., None, :]
    return inverse_root


_FALSE_ALARMS = 0.01
"""The chance of flagging a boot of a well-behaved series."""
_FEWEST_DF = 3
_SMALLEST = 0.01
"""However steady the others are, a boot within 1% of them is not worth a warning."""


def outliers(values: Floats, fit: Fit) -> Flags:
    """Flags a series' largest studentised residual if chance cannot explain it. The boot still counts."""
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
