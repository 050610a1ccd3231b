"""The difference between two configs in log values, and from that its interval and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, ndtri, stdtr, stdtrit

from bootmatrix.analysis.arrays import FLAT, Flags, Floats, Integers, divide, moments, zero_filled
from bootmatrix.analysis.least_squares import Fit, chance_of_equal_spreads
from bootmatrix.analysis.looks import FIRST_LOOK, LEVEL, Looks, Parts
from bootmatrix.analysis.model import Verdict

# Pooling flatters a noisy config and is only unkind to a quiet one, so widening takes less evidence.
_SPREADS_MAY_DIFFER = 0.05
_SPREADS_CLEARLY_DIFFER = 0.01


@dataclass(frozen=True)
class Pairs:
    """The slots to compare."""

    config: Integers
    baseline: Integers

    @classmethod
    def among(cls, slots: int, baselines: Sequence[int]) -> "Pairs":
        """Sets every other slot against each of `baselines`."""
        against = np.array(baselines, dtype=np.int64)
        place, config = np.nonzero(against[:, None] != np.arange(slots))
        return cls(config, against[place])


@dataclass(frozen=True)
class Difference:
    """An effect and its error. The last axis of each array is the pair."""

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
    """True where the boots show no noise at all."""
    bias: Floats
    """How far a coarse clock may have moved the effect, beside the error."""

    def with_rounding(self, least_error: Floats, bias: Floats) -> "Contrasts":
        """Equal readings prove a coarse instrument, not a perfect machine."""
        return replace(self, error=np.maximum(self.error, least_error.clip(FLAT)), bias=bias)


def estimate_contrasts(fit: Fit, values: Floats, pairs: Pairs, parts: Parts | None = None) -> Contrasts:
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
    unpaired, linked = _welch(count, mean, variance, pairs), np.zeros(shared.shape, dtype=bool)
    if parts:
        # Boots of different parts can be weeks apart, and are never set against each other.
        within, *counts = _welch_within_parts(values, parts, pairs)
        is_one_sweep = (parts.sweep[:, pairs.config] == parts.sweep[:, pairs.baseline])[:, None]
        unpaired, meet = unpaired.unless(is_one_sweep, within), is_one_sweep & (counts[0] > 0)
        boots, baseline_boots = np.where(meet, counts, (boots, baseline_boots))
        linked = ~meet & _share_a_partner(fit.values, pairs)
    single = np.minimum(boots, baseline_boots) < 2
    paired = (shared > 0) & (single | np.where(apart, shared > 1, pooled.df > 0))
    best = pooled.unless(apart & ~single, own).unless(~paired, unpaired)
    if linked.any():
        by_partner = pooled.unless(equal_spreads < _SPREADS_MAY_DIFFER, _as_the_noisiest(fit, pooled))
        best, paired = best.unless(linked, by_partner), paired | linked
    error = np.where(single, np.nan, best.error)
    basis = (paired, boots, baseline_boots, error < FLAT)
    return Contrasts(best.effect, error, best.df, best.dilution, *basis, bias=np.zeros(error.shape))


def wider(pooled: Floats, pooled_df: Floats, own: Floats, own_df: Floats) -> tuple[Floats, Floats]:
    """Returns the pooled error or the pair's own, whichever gives the wider interval, with its df.

    Few rounds cannot show that a pair is noisier than the rest, so its own error always counts. That gets
    only as many degrees of freedom as keep an interval right 92% of the time, however noisy the pair is.
    """
    pooled_df = np.where(own_df > 0, np.minimum(pooled_df, 2 * own_df), pooled_df)
    own_df = np.minimum(pooled_df, own_df + own_df**2 / 4)
    is_own = quantile(own_df, 1 - LEVEL / 2) * own > quantile(pooled_df, 1 - LEVEL / 2) * pooled
    return np.where(is_own, own, pooled), np.where(is_own, own_df, pooled_df)


def quantile(df: Floats, probability: Floats | float) -> Floats:
    """Inverts Student's t. That is slow and nearly all arguments repeat, so each is worked out once."""
    arguments, which = np.unique(df + 1j * probability, return_inverse=True)
    quantiles: Floats = stdtrit(arguments.real, arguments.imag)
    return quantiles[which].reshape(df.shape)


def takes_own_variance(equal_spreads: Floats, usual_noise: Floats, is_larger: Flags) -> Flags:
    """Says where a pair takes its own variance, from two F tests and whether that variance is the larger."""
    in_doubt = np.fmin(equal_spreads, usual_noise) < _SPREADS_MAY_DIFFER
    return (in_doubt & is_larger) | (equal_spreads < _SPREADS_CLEARLY_DIFFER)


def _pooled(fit: Fit, pairs: Pairs) -> Difference:
    one, other = pairs.config, pairs.baseline
    dilution = fit.dilution(one, other)
    error = np.sqrt(divide(fit.squares, fit.df)[..., None] * dilution.clip(0))
    df = fit.df[..., None].astype(np.float64)
    return Difference(fit.effects[..., one] - fit.effects[..., other], error, df, dilution)


def _own(values: Floats, pairs: Pairs) -> tuple[Integers, Difference]:
    """Returns how many rounds each pair shares, and the paired t test on those alone."""
    shared, mean, variance = moments(values[..., pairs.config] - values[..., pairs.baseline], axis=-2)
    df = (shared - 1).astype(np.float64)
    return shared, Difference(mean, np.sqrt(divide(variance, shared)), df, divide(2, shared))


def _chance_of_usual_noise(fit: Fit, own: Difference) -> Floats:
    """Tests a pair's noise against the rest. This F test sees two noisy configs, which hide each other."""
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


def _welch_within_parts(values: Floats, parts: Parts, pairs: Pairs) -> tuple[Difference, Integers, Integers]:
    """Averages the differences within the parts that have both sides, and counts each side's boots there."""
    by_part = np.where(parts.rows[:, None, :, :, None], values[:, :, None], np.nan)
    count, mean, variance = moments(by_part, axis=-2)
    df = (count - 1).clip(0).sum(-2)
    spread = divide((zero_filled(variance) * (count - 1)).sum(-2), df)
    sides = (pairs.config, pairs.baseline)
    ours, theirs = (count[..., side] for side in sides)
    weight = zero_filled(divide(ours * theirs, ours + theirs))
    weight = divide(weight, weight.sum(-2, keepdims=True))
    effect = (weight * zero_filled(mean[..., pairs.config] - mean[..., pairs.baseline])).sum(-2)
    dilutions = [(weight**2 / count[..., side].clip(1)).sum(-2) for side in sides]
    one, other = (each * spread[..., side] for each, side in zip(dilutions, sides, strict=True))
    freedom = divide(
        (one + other) ** 2, divide(one**2, df[..., pairs.config]) + divide(other**2, df[..., pairs.baseline])
    )
    difference = Difference(effect, np.sqrt(one + other), freedom, dilutions[0] + dilutions[1])
    return difference, (ours * (theirs > 0)).sum(-2), (theirs * (ours > 0)).sum(-2)


def _share_a_partner(values: Floats, pairs: Pairs) -> Flags:
    """Says where both sides shared rounds with one config, as old and new configs do with the baseline."""
    present = (~np.isnan(values)).astype(np.float64)
    baselines, of_pair = np.unique(pairs.baseline, return_inverse=True)
    partners = present[..., baselines].mT @ present
    linked: Flags = (partners @ present.mT @ present)[..., of_pair, pairs.config] > 0
    return linked


def _as_the_noisiest(fit: Fit, pooled: Difference) -> Difference:
    """A pair that shares no round has no noise of its own to go by, so it takes the worst."""
    df = fit.freedom.sum(-2).round(6)
    spreads = zero_filled(divide(zero_filled(fit.residuals**2).sum(-2), df))
    its_df = np.take_along_axis(df, spreads.argmax(-1)[..., None], -1).clip(1)
    return replace(pooled, error=np.sqrt(spreads.max(-1, keepdims=True) * pooled.dilution.clip(0)), df=its_df)


POWER = 0.8
MOST_ROUNDS = 1000
_SECONDARY_SHARE = 0.2
"""The part of a config's chance of a false verdict that goes to its results that are not primary."""

VERDICTS: tuple[Verdict, ...] = ("equivalent", "faster", "slower", "inconclusive")


@dataclass(frozen=True)
class Judgement:
    """The arrays are in log values, shaped like the contrasts, and NaN for what cannot be told."""

    low: Floats
    high: Floats
    p_value: Floats
    verdict: Integers
    """Each verdict is given as its place in VERDICTS."""
    detectable: Floats
    rounds_needed: Floats
    level: Floats
    """The chance that each interval misses the truth."""

    @property
    def different(self) -> Flags:
        return np.isin(self.verdict, (VERDICTS.index("faster"), VERDICTS.index("slower")))


def judge(
    contrasts: Contrasts, pairs: Pairs, margin: float, primary: Flags, looks: Looks = FIRST_LOOK
) -> Judgement:
    """The axes are host, metric or index, and pair. `primary` says which results of a config matter most."""
    effect, error, df, bias = contrasts.effect, contrasts.error, contrasts.df, contrasts.bias
    verdict, low, high, p_value, level = decide(contrasts, pairs, margin, primary, looks)
    detectable = (quantile(df, 1 - level / 2) + quantile(df, POWER)) * error + bias
    is_open = verdict == VERDICTS.index("inconclusive")
    rounds = np.where(
        is_open & ~contrasts.flat, _rounds_needed(contrasts, level, _band(margin), looks), np.nan
    )
    # Without noise an interval holds only a guess at the clock's tick, which is shown only if it decides.
    shown = np.where(is_open & contrasts.flat, np.nan, 1)
    missed = np.broadcast_to(looks.level, effect.shape)
    return Judgement(low * shown, high * shown, p_value * shown, verdict, detectable * shown, rounds, missed)


class Decision(NamedTuple):
    verdict: Integers
    low: Floats
    high: Floats
    p_value: Floats
    level: Floats
    """What the p-value had to beat."""


def decide(contrasts: Contrasts, pairs: Pairs, margin: float, primary: Flags, looks: Looks) -> Decision:
    """The part of `judge` that gives the verdicts."""
    effect, p_value = contrasts.effect, _p_values(contrasts)
    share = looks.level / LEVEL
    level = _levels(p_value / share, primary, pairs) * share

    reach = quantile(contrasts.df, 1 - looks.level / 2) * contrasts.error + contrasts.bias
    different = p_value < level
    # A coarse clock can leave the size of a change open and its direction sure.
    low = np.where(different & (effect > 0), (effect - reach).clip(min=0), effect - reach)
    high = np.where(different & (effect < 0), (effect + reach).clip(max=0), effect + reach)
    band = _band(margin)
    decided = [(low >= -band) & (high <= band), different & (effect > 0), different & (effect < 0)]
    return Decision(np.select(decided, range(len(decided)), default=len(decided)), low, high, p_value, level)


def _band(margin: float) -> float:
    """The band is the same either way up, so that swapping the configs cannot change the verdict."""
    return float(np.log1p(margin))


def _p_values(contrasts: Contrasts) -> Floats:
    """Rounding treats identical configs alike, so readings that always differ show a change, however coarse.

    Each boot is then taken to be at least as noisy as rounding to a tick makes it.
    """
    size, error, df, bias = np.abs(contrasts.effect), contrasts.error, contrasts.df, contrasts.bias
    p_values: Floats = 2 * stdtr(df, -(size - bias).clip(0) / error)
    if (coarse := bias > 0).any():
        boots = np.minimum(contrasts.boots, contrasts.baseline_boots)[coarse]
        least_error = np.maximum(error[coarse], bias[coarse] / np.sqrt(6 * boots.clip(1)))
        least_df = np.where(contrasts.flat[coarse], 2 * boots - 2, df[coarse])
        p_values[coarse] = np.minimum(p_values[coarse], 2 * stdtr(least_df, -size[coarse] / least_error))
    return p_values


def _levels(p_values: Floats, primary: Flags, pairs: Pairs) -> Floats:
    """Returns the p-value that each result must beat, so that few hosts get a false verdict.

    Holm's procedure picks the configs that differ from their baseline at all. Within each of those, false
    discoveries are controlled at a level that allows for the picking, after Benjamini and Bogomolov.
    """
    main, other = (np.where(family, p_values, np.nan) for family in (primary, ~primary))
    has_main, has_other = (~np.isnan(family).all(-2, keepdims=True) for family in (main, other))
    main_share, other_share = 1 - _SECONDARY_SHARE * has_other, np.where(has_main, _SECONDARY_SHARE, 1)
    of_config = np.fmin(_simes(main) / main_share, _simes(other) / other_share)

    # The pairs of one baseline are together, and each baseline is a question of its own.
    by_baseline = of_config.reshape(len(of_config), len(np.unique(pairs.baseline)), -1)
    configs = (~np.isnan(by_baseline)).sum(-1, keepdims=True).clip(1)
    hurdles = LEVEL / (configs - np.arange(by_baseline.shape[-1])).clip(1)
    picked = np.logical_and.accumulate(np.sort(by_baseline) < hurdles, axis=-1).sum(-1, keepdims=True)
    hurdle = LEVEL / (configs - picked).clip(1)
    differs = by_baseline < hurdle
    rate = np.where(differs, LEVEL * picked / configs, hurdle).reshape(of_config.shape)

    def level(family: Floats, share: Floats) -> Floats:
        return _discovery_level(family, rate * np.where(differs.reshape(rate.shape), 1, share))

    return np.where(primary, level(main, main_share), level(other, other_share))


def _simes(p_values: Floats) -> Floats:
    """Returns one p-value for all of a config's results having no change. It is NaN if there are none."""
    tests = (~np.isnan(p_values)).sum(-2, keepdims=True)
    rank = np.arange(1, p_values.shape[-2] + 1)[:, None]
    least: Floats = np.fmin.reduce(np.sort(p_values, axis=-2) * tests / rank, axis=-2, keepdims=True)
    return least


def _discovery_level(p_values: Floats, rate: Floats) -> Floats:
    """Returns the p-value that one more discovery must beat under Benjamini and Hochberg's procedure.

    Exactly the discoveries lie below it: were another to do so, the procedure would have taken that too.
    """
    tests = (~np.isnan(p_values)).sum(-2, keepdims=True).clip(1)
    rank = np.arange(1, p_values.shape[-2] + 1)[:, None]
    discoveries = (rank * (np.sort(p_values, axis=-2) < rate * rank / tests)).max(-2, keepdims=True)
    level: Floats = rate * np.minimum(discoveries + 1, tests) / tests
    return level


def _rounds_needed(contrasts: Contrasts, level: Floats, band: float, looks: Looks) -> Floats:
    """Returns the rounds that would show the effect as it stands, or fit its interval in the margin.

    To add them is another look, which is judged more strictly.
    """
    rounds = np.minimum(contrasts.boots, contrasts.baseline_boots)
    noise = contrasts.error * np.sqrt(rounds)
    df_a_round = divide(contrasts.df, rounds - 1)

    def to_resolve(distance: Floats, level: Floats | float) -> Floats:
        z = ndtri(1 - level / 2)
        # The second term is Guenther's allowance for using t in place of the normal distribution.
        needed: Floats = divide((z + ndtri(POWER)) * noise, distance) ** 2 + divide(z**2 / 2, df_a_round)
        return needed

    size, bias = np.abs(contrasts.effect), contrasts.bias
    to_differ = to_resolve(size - bias, level * looks.next_level / looks.level)
    needed = np.ceil(np.fmin(to_differ, to_resolve(band - size - bias, looks.next_level)))
    return np.where(needed <= MOST_ROUNDS, np.maximum(needed, rounds + 1), np.nan)
