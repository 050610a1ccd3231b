from collections import Counter
from statistics import mean

import numpy as np
import pytest
from support.bisections import History, with_one_step

from bootmatrix.analysis.bisection.ancestry import Ancestry


def searched(step, count, **trouble):
    """Returns how each search ended, and the boots that they took on average."""
    endings, boots = Counter(), []
    for history, culprit in with_one_step(step, count, **trouble):
        outcome = history.search()
        is_wrong = outcome.verdict in ("found", "range") and culprit not in outcome.candidates
        endings["wrong" if is_wrong else outcome.verdict] += 1
        boots.append(history.boots)
    return endings, mean(boots)


@pytest.mark.parametrize(("step", "most_boots"), [(-0.03, 32), (-0.1, 21), (0.1, 21)])
def test_a_step_is_found_in_few_boots(step, most_boots):
    endings, boots = searched(step, 40)
    assert endings["found"] >= 39
    assert boots <= most_boots


@pytest.mark.parametrize(
    "trouble", [{}, {"outliers": 0.1}, {"trend": 0.003}, {"jump": (4, -0.04)}, {"noise": 0}]
)
def test_without_a_step_no_commit_is_blamed(trouble):
    endings, _ = searched(0, 30, **trouble)
    assert endings["no-change"] >= 28
    assert endings.keys() <= {"no-change", "undecided"}


@pytest.mark.parametrize(
    "trouble", [{"outliers": 0.1}, {"trend": 0.002}, {"jump": (12, -0.04)}, {"noise": 0}]
)
def test_outliers_and_drift_cost_boots_and_do_not_mislead(trouble):
    endings, _ = searched(-0.05, 15, commits=128, **trouble)
    assert endings["found"] >= 14
    assert not endings["wrong"]


def test_the_effect_has_an_interval_that_covers_it():
    effects = [history.search().effect for history, _ in with_one_step(-0.05, 100, commits=16)]
    assert sum(one.low < np.log(0.95) < one.high for one in effects) >= 90


@pytest.mark.parametrize(
    ("broken", "verdict", "candidates"),
    [
        ({16, 32, 48}, "found", [40]),
        ({40}, "range", [40, 41]),
        ({38, 39}, "range", [38, 39, 40]),
        (set(range(20, 50)), "range", list(range(20, 51))),
    ],
)
def test_untestable_commits_are_passed_over_or_leave_a_range(broken, verdict, candidates):
    history = History(Ancestry.line(65), {40: -0.1}, 1, broken=broken)
    outcome = history.search()
    assert (outcome.verdict, outcome.candidates) == (verdict, candidates)
    assert history.boots < 40


def test_an_end_that_cannot_be_tested_ends_the_search():
    outcome = History(Ancestry.line(9), {4: -0.1}, 1, broken={8}).search()
    assert (outcome.verdict, outcome.cause) == ("undecided", "end")


def test_of_two_steps_neither_is_blamed_for_the_whole():
    for seed in range(10):
        outcome = History(Ancestry.line(129), {30: -0.05, 90: -0.05}, seed).search()
        assert outcome.is_partial or outcome.cause == "slide"
        if outcome.verdict == "found":
            assert outcome.candidates in ([30], [90])
            assert outcome.effect.low > np.log(0.95**2)


@pytest.mark.parametrize(("commits", "noise"), [(16, 0), (64, 0.01), (512, 0.01)])
def test_a_gradual_slide_is_called_that(commits, noise):
    slide = dict.fromkeys(range(1, commits + 1), -0.15 / commits)
    outcomes = [History(Ancestry.line(commits + 1), slide, seed, noise).search() for seed in range(4)]
    assert {(one.verdict, one.cause) for one in outcomes} == {("undecided", "slide")}


def test_every_commit_of_a_history_with_merges_can_be_found():
    # Commit 1 lies before the good end, so its branch lacks a change that the good end has.
    parents = [[], [], [0], [2], [1], [4], [5], [3, 6], [2], [8], [7, 9], [10]]
    for culprit in range(2, len(parents)):
        history = History(Ancestry(parents), {culprit: -0.1}, culprit, noise=0.005)
        history.levels[[1, 4, 5, 6]] -= 0.1 * (culprit % 2)
        outcome = history.search()
        assert (outcome.candidates, outcome.pair) == ([culprit], (parents[culprit][0], culprit))


def test_the_limit_of_boots_leaves_the_likeliest_commits():
    history = History(Ancestry.line(513), {200: -0.1}, 1)
    outcome = history.search(most_boots=11)
    assert (outcome.verdict, outcome.cause, history.boots) == ("undecided", "boots", 11)
    assert 200 in outcome.candidates
