"""A bisection's next step, from its record."""

import math
from collections.abc import Sequence

from bootmatrix.analysis.bisection.ancestry import Ancestry
from bootmatrix.analysis.bisection.belief import Effect
from bootmatrix.analysis.bisection.search import Next, Outcome, Trial, decide
from bootmatrix.results.bisection import Answer, Bisection, Change, Reading

_LARGEST_LOG = 700


def next_step(bisection: Bisection, readings: Sequence[Reading]) -> Next | Answer:
    ancestry = Ancestry([commit.parents for commit in bisection.commits])
    trials = [Trial(one.commit, _log_speed(one), one.purpose, one.pair, one.is_final) for one in readings]
    boots = sum(one.boots for one in readings)
    may_go_on = boots + 1 + bool(bisection.question.cost_of) <= bisection.max_boots
    found = decide(ancestry, trials, bisection.confidence, may_go_on)
    return _answer(bisection, found, boots) if isinstance(found, Outcome) else found


def _log_speed(reading: Reading) -> float | None:
    return reading.value and math.log(reading.value) * (1 if reading.better == "higher" else -1)


def _answer(bisection: Bisection, outcome: Outcome, boots: int) -> Answer:
    names = [commit.name for commit in bisection.commits]
    culprit = bisection.commits[outcome.candidates[0]] if outcome.verdict == "found" else None
    return Answer(
        verdict=outcome.verdict,
        culprit=culprit.name if culprit else None,
        subject=culprit.subject if culprit else None,
        candidates=[names[commit] for commit in outcome.candidates],
        probability=outcome.probability,
        **(_change(outcome.effect).model_dump() if outcome.effect else {}),
        boots=boots,
        compared=(names[outcome.pair[0]], names[outcome.pair[1]]) if outcome.pair else None,
        ends=_change(outcome.ends) if outcome.ends else None,
        partial=outcome.is_partial,
        cause=outcome.cause,
    )


def _change(effect: Effect) -> Change:
    ratio, low, high = (math.exp(min(log, _LARGEST_LOG)) for log in (effect.size, effect.low, effect.high))
    return Change(ratio=ratio, low=low, high=high)
