"""What counts as a step, on typed histories."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from support.histories import night
from support.simulation import boots, dataset

from bootmatrix.analysis.history.changes import find_changes, search
from bootmatrix.outputs.changes_text import describe


def history(levels, *, other=None, runs=1, noise=0.01, **columns):
    """Three boots a night around each level. `other` gives the levels of a second config, `off`."""
    random = np.random.default_rng(1)

    def sweep(number):
        about = {"sweep": f"n{number}", "time": night(number), **columns}
        sides = {"default": levels[number]} | ({"off": other[number]} if other else {})
        drawn = {name: level * np.exp(random.normal(0, noise, (3, 1))) for name, level in sides.items()}
        return dataset(*(boots(name, values.repeat(runs, 1), **about) for name, values in drawn.items()))

    return [sweep(number) for number in range(len(levels))]


def found(sweeps):
    return [(one.config, one.kind, one.sweep, one.ratio) for one in find_changes(sweeps)]


def about(ratio):
    return pytest.approx(ratio, abs=0.012)


@pytest.mark.parametrize(("better", "ratio"), [("higher", 0.9), ("lower", 1 / 0.9)])
def test_a_ratio_above_one_is_better(better, ratio):
    [change] = find_changes(history([100] * 8 + [90] * 4, better=better))
    assert (change.time, change.ratio) == (night(8), about(ratio))
    assert (change.before, change.after) == pytest.approx((100, 90), rel=0.01)


def test_a_step_of_the_whole_host_changes_no_cost():
    sweeps = history([100] * 7 + [90] * 5, other=[200] * 7 + [180] * 5)
    assert found(sweeps) == [("default", "value", "n7", about(0.9)), ("off", "value", "n7", about(0.9))]


def test_a_cost_is_seen_through_nights_that_vary():
    levels = np.random.default_rng(2).uniform(70, 130, 12)
    other = list(levels * np.repeat([1, 0.9], [7, 5]))
    assert found(history(levels, other=other)) == [("off", "cost", "n7", about(0.9))]


def test_configs_that_were_not_interleaved_have_a_cost_too():
    sweeps = history([100] * 12, other=[100] * 7 + [90] * 5)
    apart = [replace(one, samples=one.samples.with_columns(group="config")) for one in sweeps]
    assert ("off", "cost", "n7", about(0.9)) in found(apart)


@pytest.mark.parametrize("bad", [[0], [3], [6], [10], [11], [5, 6], [10, 11], [7, 9, 11]])
def test_bad_nights_are_no_step(bad):
    assert found(history([50 if number in bad else 100 for number in range(12)])) == []


@pytest.mark.parametrize("bad", [3, 8, 12])
def test_a_bad_night_neither_hides_nor_moves_a_step(bad):
    levels = [100] * 10 + [94] * 6
    levels[bad] = 40
    assert found(history(levels)) == [("default", "value", "n10", about(0.94))]


def test_a_step_and_its_repair_are_two_steps():
    assert found(history([100] * 7 + [80] * 4 + [100] * 5)) == [
        ("default", "value", "n7", about(0.8)),
        ("default", "value", "n11", pytest.approx(1.25, abs=0.02)),
    ]


def test_runs_add_no_evidence():
    levels = [100] * 6 + [98.5] * 3
    assert found(history(levels, runs=200)) == []
    assert len(found(history(levels, noise=0.0005))) == 1


def test_a_steady_drift_is_no_step():
    assert found(history([100 - number for number in range(20)])) == []


def test_a_step_under_one_percent_is_passed_over():
    assert found(history([100] * 8 + [99.5] * 8, noise=0.0001)) == []


def test_the_last_digit_of_a_coarse_reading_is_no_step():
    assert found(history([20] * 10 + [21] * 3, noise=0)) == []
    assert found(history([20] * 10 + [25] * 3, noise=0)) == [("default", "value", "n10", about(1.25))]


def test_one_boot_a_night_will_do():
    sweeps = history([100] * 12 + [85] * 4)
    single = [replace(one, samples=one.samples.filter(round=1)) for one in sweeps]
    assert [change.sweep for change in find_changes(single)] == ["n12"]


def test_the_order_of_the_sources_does_not_matter():
    sweeps = history([100] * 6 + [80] * 3)
    assert find_changes(sweeps[::-1]) == find_changes(sweeps) != []


def test_a_night_of_zeros_is_named():
    findings = search(history([100, 100, 0, 100, 100, 100, 100], better="higher"))
    assert (findings.changes, findings.series) == ([], 1)
    [warning] = findings.warnings
    assert ": default: " in warning
    assert warning.endswith("was zero or negative in n2")


@pytest.mark.parametrize("later", [[], [0] * 4, [100] * 4])
def test_three_nights_of_zeros_are_a_step_to_nothing(later):
    levels = [100] * 4 + [0] * 3 + later
    [change] = find_changes(history([100] * len(levels), other=levels, better="higher"))
    assert (change.config, change.sweep, change.ratio, change.after) == ("off", "n4", 0, 0)
    assert change.before == pytest.approx(100, rel=0.02)
    assert "stopped doing any work" in describe(change)


def test_zeros_where_less_is_better_or_from_the_start_are_only_named():
    for sweeps in (history([100] * 4 + [0] * 6, better="lower"), history([0] * 6, better="higher")):
        findings = search(sweeps)
        assert findings.changes == []
        assert "zero or negative in 6 sweeps" in findings.warnings[0]


def test_boots_that_do_no_work_slow_their_nights():
    sweeps = history([100] * 12, other=[100] * 12, better="higher")
    works = (pl.col("config") != "off") | (pl.col("round") != 1)
    sweeps[8:] = [
        replace(one, samples=one.samples.with_columns(pl.col("value") * works)) for one in sweeps[8:]
    ]
    assert found(sweeps) == [("off", "cost", "n8", about(2 / 3)), ("off", "value", "n8", about(2 / 3))]
