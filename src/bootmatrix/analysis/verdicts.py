"""From differences to intervals, verdicts, and what it would take to settle an open one."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from bootmatrix.analysis.arrays import Flags, Floats, Integers, divide
from bootmatrix.analysis.contrasts import Contrasts
from bootmatrix.analysis.model import Verdict

LEVEL = 0.05
POWER = 0.8
MOST_ROUNDS = 1000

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


def judge(contrasts: Contrasts, margin: float, primary: Flags | None = None) -> Judgement:
    """Given `primary`, false discoveries are controlled along the axis before the pairs, in two families."""
    effect, error, df = contrasts.effect, contrasts.error, contrasts.df
    p_value = 2 * stdtr(df, -np.abs(effect) / error)
    level = np.full(effect.shape, LEVEL)
    if primary is not None:
        families = (_family_level(np.where(family, p_value, np.nan)) for family in (primary, ~primary))
        level = np.where(primary, *families)

    reach = _quantile(df, 1 - LEVEL / 2) * error
    low, high = effect - reach, effect + reach
    different = p_value < level
    # The same band either way up, so that swapping the configs cannot change the verdict.
    band = np.log1p(margin)
    decided = [(low >= -band) & (high <= band), different & (effect > 0), different & (effect < 0)]
    verdict = np.select(decided, range(len(decided)), default=len(decided))

    detectable = (_quantile(df, 1 - level / 2) + _quantile(df, POWER)) * error
    is_open = (verdict == VERDICTS.index("inconclusive")) & ~contrasts.flat
    rounds = np.where(is_open, _rounds_needed(contrasts, level, band), np.nan)
    return Judgement(low, high, p_value, verdict, detectable, rounds)


def _family_level(p_values: Floats) -> Floats:
    """The p-value that one more discovery would have to beat under Benjamini and Hochberg's procedure.

    Exactly the discoveries lie below it: were another to do so, the procedure would have taken that too.
    """
    tests = (~np.isnan(p_values)).sum(-2, keepdims=True).clip(1)
    rank = np.arange(1, p_values.shape[-2] + 1)[:, None]
    discoveries = (rank * (np.sort(p_values, axis=-2) < LEVEL * rank / tests)).max(-2, keepdims=True)
    level: Floats = LEVEL * np.minimum(discoveries + 1, tests) / tests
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

    size = np.abs(contrasts.effect)
    needed = np.ceil(np.fmin(to_resolve(size, level), to_resolve(band - size, LEVEL)))
    return np.where(needed <= MOST_ROUNDS, np.maximum(needed, rounds + 1), np.nan)


def _quantile(df: Floats, probability: Floats | float) -> Floats:
    """Student's t. It is slow to invert and nearly all arguments repeat, so each is worked out once."""
    arguments, which = np.unique(df + 1j * probability, return_inverse=True)
    quantiles: Floats = stdtrit(arguments.real, arguments.imag)
    return quantiles[which].reshape(df.shape)
