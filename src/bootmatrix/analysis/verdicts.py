"""From differences to intervals, verdicts, and what it would take to settle an open one."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr

from bootmatrix.analysis.arrays import Flags, Floats, Integers, divide
from bootmatrix.analysis.contrasts import LEVEL, Contrasts, Pairs, quantile
from bootmatrix.analysis.model import Verdict

POWER = 0.8
MOST_ROUNDS = 1000
_SECONDARY_SHARE = 0.2
"""The part of a config's chance of a false verdict that goes to its results that are not primary."""

VERDICTS: tuple[Verdict, ...] = ("equivalent", "faster", "slower", "inconclusive")


@dataclass(frozen=True)
class Judgement:
    """In log values, shaped like the contrasts. NaN for what cannot be told."""

    low: Floats
    high: Floats
    p_value: Floats
    verdict: Integers
    """Places in VERDICTS."""
    detectable: Floats
    rounds_needed: Floats

    @property
    def different(self) -> Flags:
        return np.isin(self.verdict, (VERDICTS.index("faster"), VERDICTS.index("slower")))


def judge(contrasts: Contrasts, pairs: Pairs, margin: float, primary: Flags) -> Judgement:
    """The axes are host, metric or index, and pair. `primary` says which results of a config matter most."""
    effect, error, df, bias = contrasts.effect, contrasts.error, contrasts.df, contrasts.bias
    p_value = _p_values(contrasts)
    level = _levels(p_value, primary, pairs)

    reach = quantile(df, 1 - LEVEL / 2) * error + bias
    different = p_value < level
    # A coarse clock can leave the size of a change open and its direction sure.
    low = np.where(different & (effect > 0), (effect - reach).clip(min=0), effect - reach)
    high = np.where(different & (effect < 0), (effect + reach).clip(max=0), effect + reach)
    # The same band either way up, so that swapping the configs cannot change the verdict.
    band = np.log1p(margin)
    decided = [(low >= -band) & (high <= band), different & (effect > 0), different & (effect < 0)]
    verdict = np.select(decided, range(len(decided)), default=len(decided))

    detectable = (quantile(df, 1 - level / 2) + quantile(df, POWER)) * error + bias
    is_open = verdict == VERDICTS.index("inconclusive")
    rounds = np.where(is_open & ~contrasts.flat, _rounds_needed(contrasts, level, band), np.nan)
    # Without noise an interval holds only a guess at the clock's tick, which is shown only if it decides.
    shown = np.where(is_open & contrasts.flat, np.nan, 1)
    return Judgement(low * shown, high * shown, p_value * shown, verdict, detectable * shown, rounds)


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
    """One p-value for all of a config's results having no change. It is NaN if there are none."""
    tests = (~np.isnan(p_values)).sum(-2, keepdims=True)
    rank = np.arange(1, p_values.shape[-2] + 1)[:, None]
    least: Floats = np.fmin.reduce(np.sort(p_values, axis=-2) * tests / rank, axis=-2, keepdims=True)
    return least


def _discovery_level(p_values: Floats, rate: Floats) -> Floats:
    """The p-value that one more discovery would have to beat under Benjamini and Hochberg's procedure.

    Exactly the discoveries lie below it: were another to do so, the procedure would have taken that too.
    """
    tests = (~np.isnan(p_values)).sum(-2, keepdims=True).clip(1)
    rank = np.arange(1, p_values.shape[-2] + 1)[:, None]
    discoveries = (rank * (np.sort(p_values, axis=-2) < rate * rank / tests)).max(-2, keepdims=True)
    level: Floats = rate * np.minimum(discoveries + 1, tests) / tests
    return level


def _rounds_needed(contrasts: Contrasts, level: Floats, band: float) -> Floats:
    """The rounds that would show the effect as it stands, or else fit its interval inside the margin."""
    rounds = np.minimum(contrasts.boots, contrasts.baseline_boots)
    noise = contrasts.error * np.sqrt(rounds)
    df_a_round = divide(contrasts.df, rounds - 1)

    def to_resolve(distance: Floats, level: Floats | float) -> Floats:
        z = ndtri(1 - level / 2)
        # The second term is Guenther's allowance for using t in place of the normal distribution.
        needed: Floats = divide((z + ndtri(POWER)) * noise, distance) ** 2 + divide(z**2 / 2, df_a_round)
        return needed

    size, bias = np.abs(contrasts.effect), contrasts.bias
    needed = np.ceil(np.fmin(to_resolve(size - bias, level), to_resolve(band - size - bias, LEVEL)))
    return np.where(needed <= MOST_ROUNDS, np.maximum(needed, rounds + 1), np.nan)
