"""How likely each commit is to be the culprit, given the boots so far.

A boot's log value is a level, plus a step if its commit holds the culprit, plus normal noise. The level, the
step and the noise are unknown and are integrated out. So are the rival explanations: a host that drifts or
jumps, an outlying boot, and changes that many commits share. All sizes are in units of the noise.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, stdtrit

from bootmatrix.analysis.arrays import FLAT, Flags, Floats, Integers, distinct_rows
from bootmatrix.analysis.bisection.ancestry import Ancestry

_STEP_VARIANCE = 100
"""A step, an outlier and a jump are each expected to be about ten times the noise."""
_OUTLIER_ODDS = 0.04
_JUMP_ODDS = 0.002
_EARLY_VARIANCE = 4
"""A branch that began before the good end has a level of its own."""
_MOST_UPSETS = 8
_LEAST_SHARE = 0.25
"""A commit that makes less of the whole change is part of a slide, and no culprit."""

_WORLDS = np.array(
    [
        # The columns are the prior, and the variances of a random walk, a trend and a spread over commits.
        [0.85, 0, 0, 0],
        [0.04, 0.3, 0, 0],
        [0.04, 0.01, 0.2, 0],
        [0.03, 0, 0, 9],
        [0.03, 0, 0, 150],
        [0.01, 0.1, 0.1, 100],
    ]
)
_IS_SPREAD = _WORLDS[:, 3] > 0


@dataclass(frozen=True)
class Effect:
    """A difference in log values, with its 95% interval."""

    size: float
    low: float
    high: float


@dataclass(frozen=True)
class Belief:
    culprits: Floats
    """The probability of each commit. It adds up to 1 with the next two."""
    no_change: float
    slide: float
    more_changes: float
    """The probability that other commits changed the value too."""
    noise: float
    _values: Floats
    _host: Floats
    """The likeliest covariance of the boots, apart from what their commits did."""

    def effect(self, boots: Integers, is_after: Flags) -> Effect:
        """The size comes from these boots alone. Only the noise is known from all."""
        design = np.column_stack([np.ones(len(boots)), is_after])
        weighted = np.linalg.solve(self._host[np.ix_(boots, boots)], design)
        covariance = np.linalg.inv(design.T @ weighted)
        size = float((covariance @ weighted.T @ self._values[boots])[1])
        reach = float(stdtrit(len(self._values) - 2, 0.975) * self.noise * np.sqrt(covariance[1, 1]))
        return Effect(size, size - reach, size + reach)


def believe(ancestry: Ancestry, commits: Integers, values: Floats, whole: float) -> Belief:
    """The boots come in the order of time. `whole` is about how much the two ends differ."""
    held, count = ancestry.held_by(commits), len(values)
    values = values - np.median(values)
    # Suspects that the same boots held are equally likely, so each such kind is weighed once.
    suspects = np.flatnonzero(ancestry.suspects)
    first, kind = distinct_rows(np.packbits(held[:, suspects], axis=0).T)
    patterns, sizes = held[:, suspects[first]].astype(np.float64), np.bincount(kind)
    steps = np.column_stack([np.zeros(count), patterns])
    prior = np.log(_WORLDS[:, :1] * np.append(1, sizes / len(suspects)))

    time = np.arange(count, dtype=np.float64)
    walk, trend, spread = (_WORLDS[:, column, None, None] for column in (1, 2, 3))
    host = np.eye(count) + walk * np.minimum.outer(time, time) + trend * np.outer(time, time)
    early = ancestry.lacks_good[commits]
    shared = (
        _EARLY_VARIANCE * np.outer(early, early) + spread * (patterns * sizes / len(suspects)) @ patterns.T
    )

    fits = list(_fits(host, shared, steps, values, prior, whole))
    best = max(fits, key=lambda fit: fit.evidence.max())
    weights = sum(np.exp(fit.evidence - best.evidence.max()).sum(-1) for fit in fits) + np.zeros(prior.shape)
    weights /= weights.sum()
    culprits = np.zeros(ancestry.size)
    culprits[suspects] = (weights[:, 1:].sum(0) / sizes)[kind]
    world, _, upset = likeliest = np.unravel_index(best.evidence.argmax(), best.evidence.shape)
    return Belief(
        culprits,
        no_change=float(weights[~_IS_SPREAD, 0].sum()),
        slide=float(weights[_IS_SPREAD, 0].sum()),
        more_changes=float(weights[_IS_SPREAD].sum()),
        noise=float(np.sqrt(best.squares[likeliest] / (count - 2))),
        _values=values,
        _host=best.host[world] + _STEP_VARIANCE * np.outer(best.upsets[:, upset], best.upsets[:, upset]),
    )


@dataclass(frozen=True)
class _Fit:
    """The axes of `evidence` and `squares` are the world, the step and one more upset."""

    evidence: Floats
    squares: Floats
    host: Floats
    upsets: Floats


def _fits(
    host: Floats, shared: Floats, steps: Floats, values: Floats, prior: Floats, whole: float
) -> Iterator[_Fit]:
    """An upset is an outlier or a jump. Their sets are too many to try, so the likeliest go in turn."""
    count = len(values)
    upsets = np.column_stack([np.zeros(count), np.eye(count), np.tri(count)[:, 2:-1]])
    odds = np.log([1, *[_OUTLIER_ODDS] * count, *[_JUMP_ODDS] * (count - 3)])
    top = -np.inf
    for _ in range(_MOST_UPSETS):
        evidence, squares = _evidence(host + shared, steps, upsets, values, whole)
        evidence += prior[..., None] + odds
        yield _Fit(evidence, squares, host, upsets)
        top, by_upset = max(top, evidence.max()), evidence.max((0, 1))
        chosen = 1 + int(by_upset[1:].argmax())
        if by_upset[chosen] < top - 3:
            return
        host = host + _STEP_VARIANCE * np.outer(upsets[:, chosen], upsets[:, chosen])
        prior = prior + odds[chosen]
        odds[[0, chosen]] = -np.inf


def _evidence(
    covariance: Floats, steps: Floats, upsets: Floats, values: Floats, whole: float
) -> tuple[Floats, Floats]:
    """Returns the log marginal likelihoods and the residual sums of squares."""
    inverse = np.linalg.inv(covariance)
    of_level = inverse.sum(-1, keepdims=True)
    level_weight = of_level.sum(-2, keepdims=True)
    precision = inverse - of_level * of_level.mT / level_weight
    by_step, by_upset = steps.T @ precision, upsets.T @ precision

    # A step and an upset are one regressor each, so each updates the fit by a few products.
    upset_weight = (by_upset * upsets.T).sum(-1)[:, None] + 1 / _STEP_VARIANCE
    upset_score, overlap = (by_upset @ values)[:, None], by_step @ upsets
    weight = (by_step * steps.T).sum(-1)[..., None] + 1 / _STEP_VARIANCE - overlap**2 / upset_weight
    score = (by_step @ values)[..., None] - overlap * upset_score / upset_weight
    squares = (precision @ values @ values)[:, None, None] - upset_score**2 / upset_weight - score**2 / weight
    squares = squares.clip(FLAT**2)

    determinant = np.linalg.slogdet(covariance)[1][:, None, None] + np.log(level_weight)
    df = len(values) - 1
    evidence = -(determinant + np.log(upset_weight * weight) + df * np.log(squares)) / 2
    excess = np.sign(whole) * score / weight - _LEAST_SHARE * abs(whole)
    evidence[:, 1:] += log_ndtr(excess * np.sqrt(weight * df / squares))[:, 1:]
    return evidence + np.log(1 / _STEP_VARIANCE), squares
