"""What to boot next, and when to stop. It depends only on the trials so far, so a search can be resumed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import entr

from bootmatrix.analysis.arrays import Flags, Floats
from bootmatrix.analysis.bisection.ancestry import Ancestry
from bootmatrix.analysis.bisection.belief import Belief, Effect, believe

Pair = tuple[int, int]
"""A commit before the change and one after it, which are booted in turn."""

SMALLEST_CHANGE = 0.02
"""Ends that are shown to be closer than this, and not shown to differ, count as unchanged."""
_CONFIRM_FROM = 0.6
"""From this probability on, the boots that confirm are also those that teach most."""
_CONFIRMING_PAIRS = 3
_MOST_END_PAIRS = 15
_SLIDE_FROM, _SLIDE_COMMITS = 0.8, 13
"""A slide is never sure, since two commits between those that were tried could undo each other."""
_BROKEN_RUN = 6
"""After this many untestable commits in a row, those between them are taken to be untestable too."""


class Trial(NamedTuple):
    commit: int
    value: float | None
    """The log value, signed so that more is better. It is None if the trial failed."""
    purpose: Literal["ends", "search", "confirm"] = "search"
    pair: Pair | None = None
    is_final: bool = False
    """True for a failure that another try would repeat, such as that of a build."""


@dataclass(frozen=True)
class Next:
    trial: Trial
    then: tuple[int, ...] = ()
    """The commits that are likely to follow."""


@dataclass(frozen=True)
class Outcome:
    verdict: Literal["found", "range", "no-change", "undecided"]
    cause: Literal["", "boots", "noise", "slide", "end"] = ""
    """Why it is undecided."""
    candidates: list[int] = field(default_factory=list)
    probability: float | None = None
    pair: Pair | None = None
    effect: Effect | None = None
    ends: Effect | None = None
    is_partial: bool = False
    """True if other commits make part of the ends' difference."""


def decide(ancestry: Ancestry, trials: Sequence[Trial], confidence: float, may_go_on: bool) -> Next | Outcome:
    search = _Search(ancestry, trials, confidence)
    found = search.decide()
    return found if may_go_on or isinstance(found, Outcome) else search.undecided("boots")


class _Search:
    def __init__(self, ancestry: Ancestry, trials: Sequence[Trial], confidence: float) -> None:
        self.ancestry, self.confidence, self.ends = ancestry, confidence, (0, ancestry.size - 1)
        self.measured = [trial for trial in trials if trial.value is not None]
        self.commits = np.array([trial.commit for trial in self.measured], dtype=np.int64)
        self.values = np.array([trial.value for trial in self.measured], dtype=np.float64)
        self.testable, self.promise = _testable(ancestry, trials)
        good, bad = (self.values[self._boots("ends", self.ends, end)] for end in self.ends)
        self.end_pairs = min(len(good), len(bad))
        self.belief: Belief | None = None
        if self.end_pairs >= 2:
            self.whole = float(np.median(bad[: self.end_pairs] - good[: self.end_pairs]))
            self.belief = believe(ancestry, self.commits, self.values, self.whole)

    def decide(self) -> Next | Outcome:
        if not self.testable[list(self.ends)].all():
            return self.undecided("end")
        if not (belief := self.belief) or len(self._boots("ends", self.ends)) % 2:
            return self._in_turn("ends", self.ends)
        if belief.no_change > 1 - self.confidence:
            return self._while_ends_agree(belief)
        # Where many commits share the change, another boot of the same one teaches less and less.
        self.promise *= 0.7 ** (np.bincount(self.commits, minlength=self.ancestry.size) * belief.more_changes)
        enough = min(_SLIDE_COMMITS, int(self.testable.sum()))
        if belief.slide > _SLIDE_FROM and len(set(self.commits)) >= enough:
            return self.undecided("slide")
        group = self._likeliest_group(belief.culprits)
        probability = float(belief.culprits[group].sum())
        if probability >= _CONFIRM_FROM * belief.culprits.sum():
            return self._confirm(belief, group, probability)
        commit = self._best_split(belief.culprits)
        [held] = self.ancestry.held_by([commit])
        then = (self._best_split(belief.culprits * side) for side in (held, ~held))
        return Next(Trial(commit, None), tuple(then))

    def undecided(self, cause: Literal["boots", "noise", "slide", "end"]) -> Outcome:
        if not (belief := self.belief):
            return Outcome("undecided", cause)
        outcome = Outcome("undecided", cause, ends=self._effect(belief, "ends", self.ends))
        if cause != "boots" or belief.no_change > 1 - self.confidence:
            return outcome
        ranked = np.argsort(-belief.culprits, kind="stable")
        enough = np.searchsorted(np.cumsum(belief.culprits[ranked]), self.confidence * belief.culprits.sum())
        candidates = ranked[: enough + 1]
        probability, is_partial = float(belief.culprits[candidates].sum()), belief.more_changes > 0.5
        return replace(
            outcome, candidates=candidates.tolist(), probability=probability, is_partial=is_partial
        )

    def _while_ends_agree(self, belief: Belief) -> Next | Outcome:
        ends = self._effect(belief, "ends", self.ends)
        reach, is_last = max(-ends.low, ends.high), self.end_pairs >= _MOST_END_PAIRS
        # A step below the noise would take more boots to find than anyone has.
        limit = max(SMALLEST_CHANGE, 1.5 * belief.noise * is_last)
        if self.end_pairs > _CONFIRMING_PAIRS and reach < limit and belief.no_change > 0.7:
            return Outcome("no-change", probability=belief.no_change, effect=ends, ends=ends)
        return self.undecided("noise") if is_last else self._in_turn("ends", self.ends)

    def _confirm(self, belief: Belief, group: list[int], probability: float) -> Next | Outcome:
        pair = self._around(group)
        boots = len(self._boots("confirm", pair))
        if boots % 2 or boots < 2 * _CONFIRMING_PAIRS:
            return self._in_turn("confirm", pair)
        effect = self._effect(belief, "confirm", pair)
        if probability < self.confidence or min(effect.low * self.whole, effect.high * self.whole) <= 0:
            return self._in_turn("confirm", pair)
        if 0.2 < belief.more_changes < 0.8 and self.end_pairs < 2 * _CONFIRMING_PAIRS:
            return self._in_turn("ends", self.ends)
        ends, is_partial = self._effect(belief, "ends", self.ends), belief.more_changes > 0.5
        verdict: Literal["found", "range"] = "found" if len(group) == 1 else "range"
        return Outcome(verdict, "", group, probability, pair, effect, ends, is_partial)

    def _boots(self, purpose: str, pair: Pair, commit: int | None = None) -> list[int]:
        return [
            number
            for number, trial in enumerate(self.measured)
            if (trial.purpose, trial.pair) == (purpose, pair) and commit in (None, trial.commit)
        ]

    def _in_turn(self, purpose: Literal["ends", "confirm"], pair: Pair) -> Next:
        """The order A B B A cancels a steady drift."""
        side = (len(self._boots(purpose, pair)) + 1) // 2 % 2
        middle = self._best_split(self.ancestry.suspects.astype(np.float64))
        then = (pair[1 - side], middle) if purpose == "ends" else (pair[1 - side],)
        return Next(Trial(pair[side], None, purpose, pair), then)

    def _effect(self, belief: Belief, purpose: str, pair: Pair) -> Effect:
        boots = np.array(self._boots(purpose, pair))
        return belief.effect(boots, self.commits[boots] == pair[1])

    def _best_split(self, weights: Floats) -> int:
        """Returns the commit whose boot is expected to teach most."""
        share = (self.ancestry.weight_behind(weights) / max(weights.sum(), 1e-300)).clip(0, 1)
        return int(np.where(self.testable, (entr(share) + entr(1 - share)) * self.promise, -1).argmax())

    def _likeliest_group(self, culprits: Floats) -> list[int]:
        """Returns the likeliest set of suspects that no testable commit can tell apart."""
        broken = set(np.flatnonzero(~self.testable).tolist())
        near = {
            commit
            for commit, parents in enumerate(self.ancestry.parents if broken else ())
            if parents and (commit in broken or broken.intersection(parents))
        }
        groups = defaultdict(list)
        for commit in sorted(near | {int(culprits.argmax())}):
            groups[np.packbits(self.ancestry.holders(commit) & self.testable).tobytes()].append(commit)
        return max(groups.values(), key=lambda group: float(culprits[group].sum()))

    def _around(self, group: list[int]) -> Pair:
        """Returns the nearest testable commits on both sides. Of a merge's parents, it takes the first."""
        before, parents = group[0], self.ancestry.parents
        while before == group[0] or not self.testable[before]:
            before = parents[before][0] if parents[before] else 0
        return before, int((self.ancestry.holders(group[0]) & self.testable).argmax())


def _testable(ancestry: Ancestry, trials: Sequence[Trial]) -> tuple[Flags, Floats]:
    """Returns which commits may be tried, and how likely each is to work. Broken commits come in runs."""
    worked = {trial.commit for trial in trials if trial.value is not None}
    failures = Counter(trial.commit for trial in trials if trial.value is None)
    failures.update(trial.commit for trial in trials if trial.value is None and trial.is_final)
    # One failed boot can be the host's doing, and so can two of a commit that has worked.
    broken = {commit for commit, count in failures.items() if count > 1 + (commit in worked)}
    testable, known = np.ones(ancestry.size, dtype=bool), sorted(worked | broken)
    if not broken:
        return testable, np.ones(ancestry.size)
    testable[list(broken)] = False
    for is_broken, commits in groupby(known, broken.__contains__):
        if is_broken and len(run := list(commits)) >= _BROKEN_RUN:
            testable &= ~(ancestry.holders(run[0]) & ancestry.held_by(run[-1:])[0])
    nearness = np.interp(np.arange(ancestry.size), known, [commit in broken for commit in known])
    return testable, 1 - 0.9 * nearness**4
