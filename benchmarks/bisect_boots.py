"""The boots that a bisection takes and how often it is right, beside fixed repeats and Pinpoint's rule."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
from common import test_support
from scipy.stats import iqr, ks_2samp, mannwhitneyu

LIMITS = {
    "bisect_3_boots": 31,
    "bisect_3_missed_percent": 5,
    "bisect_10_boots": 21,
    "bisect_10_missed_percent": 1,
    "bisect_0_blamed_percent": 2,
}
_REPEATS = 5
_FIRST_ATTEMPTS, _MOST_ATTEMPTS, _MOST_COMMITS = 10, 160, 60


def _ours(history: Any) -> list[int]:
    outcome = history.search()
    return list(outcome.candidates) if outcome.verdict in ("found", "range") else []


def _fixed_repeats(history: Any) -> list[int]:
    """Each commit's mean decides for the nearer end, if a t test says that the ends differ."""
    low, high = 0, history.ancestry.size - 1
    good, bad = ([history.boot(end) for _ in range(_REPEATS)] for end in (low, high))
    if abs(fmean(good) - fmean(bad)) < 2.306 * np.sqrt(
        (np.var(good, ddof=1) + np.var(bad, ddof=1)) / _REPEATS
    ):
        return []
    while high - low > 1:
        middle = (low + high) // 2
        mean = fmean(history.boot(middle) for _ in range(_REPEATS))
        low, high = (low, middle) if abs(mean - fmean(bad)) < abs(mean - fmean(good)) else (middle, high)
    return [high]


@cache
def _sameness_limit(attempts: int, ranges: float) -> float:
    """Returns the p-value that a real change of so many interquartile ranges stays below 99 times in 100."""
    one, other = np.random.default_rng(0).normal(size=(2, 2000, attempts))
    return float(np.percentile(mannwhitneyu(one, other + 1.349 * ranges, axis=1).pvalue, 99))


def _pinpoint(history: Any) -> list[int]:
    """This follows the rule's description. It is told the step, as Pinpoint is by its alert."""
    expected = abs(sum(history.changes.values())) or 0.03
    values: dict[int, list[float]] = {}

    def run(commit: int, attempts: int) -> None:
        values.setdefault(commit, []).extend(history.boot(commit) for _ in range(attempts))

    @cache
    def p_value(older: int, newer: int, *_: int) -> float:
        if fmean(values[newer]) > fmean(values[older]):
            return 1
        sides = values[older], values[newer]
        return float(min(ks_2samp(*sides).pvalue, mannwhitneyu(*sides).pvalue))

    run(0, _FIRST_ATTEMPTS)
    run(history.ancestry.size - 1, _FIRST_ATTEMPTS)
    boots = 0
    while boots != (boots := history.boots):
        for pair in list(pairwise(sorted(values))):
            sizes = [len(values[commit]) for commit in pair]
            ranges = np.clip(round(expected / max(iqr(values[commit]) for commit in pair), 1), 0.3, 4)
            if (p := p_value(*pair, *sizes)) <= 0.05:
                if pair[1] - pair[0] > 1 and len(values) < _MOST_COMMITS:
                    run(sum(pair) // 2, _FIRST_ATTEMPTS)
            elif p <= max(_sameness_limit(min(sizes), float(ranges)), 0.1) and min(sizes) < _MOST_ATTEMPTS:
                for commit in (commit for commit in pair if len(values[commit]) == min(sizes)):
                    run(commit, min(sizes))
    pairs = (pair for pair in pairwise(sorted(values)) if pair[1] - pair[0] == 1)
    return [pair[1] for pair in pairs if p_value(*pair, *(len(values[commit]) for commit in pair)) <= 0.01]


_METHODS: dict[str, tuple[Callable[[Any], list[int]], int]] = {
    "bisect": (_ours, 1000),
    "fixed_repeats": (_fixed_repeats, 1000),
    "pinpoint": (_pinpoint, 200),
}


def measure() -> dict[str, float]:
    figures = {}
    for name, (search, count) in _METHODS.items():
        for percent in (3, 10, 0):
            boots, faults = [], []
            for history, culprit in test_support("bisections").with_one_step(-percent / 100, count):
                faults.append(search(history) != [culprit] * bool(percent))
                boots.append(history.boots)
            figures[f"{name}_{percent}_boots"] = fmean(boots)
            figures[f"{name}_{percent}_{'missed' if percent else 'blamed'}_percent"] = 100 * fmean(faults)
    return figures
