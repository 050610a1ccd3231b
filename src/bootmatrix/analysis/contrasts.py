"""The difference between two configs in log values, and its standard error."""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import fdtrc, stdtrit

from bootmatrix.analysis.arrays import FLAT, Flags, Floats, Integers, divide, moments
from bootmatrix.analysis.blocks import Fit, chance_of_equal_spreads

LEVEL = 0.05

# Pooling flatters a noisy config and is only unkind to a quiet one, so widening takes less evidence.
_SPREADS_MAY_DIFFER = 0.05
_SPREADS_CLEARLY_DIFFER = 0.01


@dataclass(frozen=True)
class Pairs:
    """The slots to compare."""

    config: Integers
    baseline: Integers

    @classmethod
    def among(cls, slots: int, every_baseline: bool) -> "Pairs":
        baseline, config = np.nonzero(~np.eye(slots if every_baseline else 1, slots, dtype=bool))
        return cls(config, baseline)


@dataclass(frozen=True)
class Difference:
    """The last axis is the pair."""

    effect: Floats
    error: Floats
    df: Floats
    dilution: Floats
    """The variance of the effect for noise of variance 1."""

    def unless(self, condition: Flags, other: "Difference") -> "Difference":
        names = (field.name for field in fields(self))
        return Difference(*(np.where(condition, getattr(other, name), getattr(self, name)) for name in names))


@dataclass(frozen=True)
class Contrasts:
    """The last axis is the pair. `effect` is NaN where a side has no boot, and `error` where it has one."""

    effect: Floats
    error: Floats
    df: Floats
    dilution: Floats
    paired: Flags
    boots: Integers
    baseline_boots: Integers
    flat: Flags
    """Where the boots show no noise at all."""
    bias: Floats
    """How far a coarse clock may have moved the effect, beside the error."""

    def with_rounding(self, least_error: Floats, bias: Floats) -> "Contrasts":
        """Equal readings prove a coarse instrument, not a perfect machine."""
        return replace(self, error=np.maximum(self.error, least_error.clip(FLAT)), bias=bias)


def contrasts(fit: Fit, values: Floats, pairs: Pairs) -> Contrasts:
    """`fit` is of the boots that shared a round, and `values` holds every boot."""
    pooled = _pooled(fit, pairs)
    shared, own = _own(fit.values, pairs)
    equal_spreads = chance_of_equal_spreads(fit)[..., None]
    apart = takes_own_variance(equal_spreads, _chance_of_usual_noise(fit, own), own.error > pooled.error)
    own_error = own.error * np.sqrt(divide(pooled.dilution.clip(0), own.dilution))
    error, df = wider(pooled.error, pooled.df, own_error, own.df)
    pooled = replace(pooled, error=error, df=df)

    count, mean, variance = moments(values, axis=-2)
    boots, baseline_boots = count[..., pairs.config], count[..., pairs.baseline]
    single = np.minimum(boots, baseline_boots) < 2
    paired = (shared > 0) & (single | np.where(apart, shared > 1, pooled.df > 0))
    best = pooled.unless(apart & ~single, own)
    if not paired.all():
        best = best.unless(~paired, _welch(count, mean, variance, pairs))
    error = np.where(single, np.nan, best.error)
    basis = (paired, boots, baseline_boots, error < FLAT)
    return Contrasts(best.effect, error, best.df, best.dilution, *basis, bias=np.zeros(error.shape))


def wider(pooled: Floats, pooled_df: Floats, own: Floats, own_df: Floats) -> tuple[Floats, Floats]:
    """Of a pair's pooled error and its own, the one with the wider interval, and its degrees of freedom.

    Few rounds cannot show that a pair is noisier than the rest, so its own error always counts. That gets
    only as many degrees of freedom as keep an interval right 92% of the time, however noisy the pair is.
    """
    pooled_df = np.where(own_df > 0, np.minimum(pooled_df, 2 * own_df), pooled_df)
    own_df = np.minimum(pooled_df, own_df + own_df**2 / 4)
    is_own = quantile(own_df, 1 - LEVEL / 2) * own > quantile(pooled_df, 1 - LEVEL / 2) * pooled
    return np.where(is_own, own, pooled), np.where(is_own, own_df, pooled_df)


def quantile(df: Floats, probability: Floats | float) -> Floats:
    """Student's t. It is slow to invert and nearly all arguments repeat, so each is worked out once."""
    arguments, which = np.unique(df + 1j * probability, return_inverse=True)
    quantiles: Floats = stdtrit(arguments.real, arguments.imag)
    return quantiles[which].reshape(df.shape)


def takes_own_variance(equal_spreads: Floats, usual_noise: Floats, is_larger: Flags) -> Flags:
    """From the p-values of the two F tests, and whether its own variance is the larger."""
    in_doubt = np.fmin(equal_spreads, usual_noise) < _SPREADS_MAY_DIFFER
    return (in_doubt & is_larger) | (equal_spreads < _SPREADS_CLEARLY_DIFFER)


def _pooled(fit: Fit, pairs: Pairs) -> Difference:
    one, other, covariance = pairs.config, pairs.baseline, fit.covariance
    dilution = covariance[..., one, one] + covariance[..., other, other] - 2 * covariance[..., one, other]
    error = np.sqrt(divide(fit.squares, fit.df)[..., None] * dilution.clip(0))
    df = fit.df[..., None].astype(np.float64)
    return Difference(fit.effects[..., one] - fit.effects[..., other], error, df, dilution)


def _own(values: Floats, pairs: Pairs) -> tuple[Integers, Difference]:
    """How many rounds each pair shares, and the paired t test on those alone."""
    shared, mean, variance = moments(values[..., pairs.config] - values[..., pairs.baseline], axis=-2)
    df = (shared - 1).astype(np.float64)
    return shared, Difference(mean, np.sqrt(divide(variance, shared)), df, divide(2, shared))


def _chance_of_usual_noise(fit: Fit, own: Difference) -> Floats:
    """An F test of a pair's noise against the rest. It sees two noisy configs, which hide each other."""
    variance = own.error**2 / own.dilution
    rest_df = fit.df[..., None] - own.df
    rest = divide(fit.squares[..., None] - variance * own.df, rest_df)
    chance: Floats = fdtrc(own.df, rest_df, variance / np.maximum(rest, FLAT**2))
    return chance


def _welch(count: Integers, mean: Floats, variance: Floats, pairs: Pairs) -> Difference:
    def both(by_config: Floats) -> Floats:
        return by_config[..., pairs.config] + by_config[..., pairs.baseline]

    of_mean = divide(variance, count)
    df = divide(both(of_mean) ** 2, both(divide(of_mean**2, count - 1)))
    effect = mean[..., pairs.config] - mean[..., pairs.baseline]
    return Difference(effect, np.sqrt(both(of_mean)), df, both(divide(1, count)))
