from dataclasses import replace
from datetime import timedelta

import pytest
from support.histories import night

from bootmatrix.analysis.history.changes import Change
from bootmatrix.cli.nightly.announced import FILE, Announced
from bootmatrix.util.errors import BootmatrixError

STARTS = [night(number) for number in range(60)]


def step(number, **other):
    usual = Change("skylake", "off", "syscall", "null_call", "value", night(number), 0.95, "", str(number))
    return replace(usual, **other)


@pytest.fixture
def tell(tmp_path):
    def news(*changes, starts=STARTS):
        announced = Announced.read(tmp_path)
        found = announced.record_new(changes, starts)
        announced.write(tmp_path)
        return found

    return news


def test_a_step_is_news_once_although_its_night_and_size_move(tell):
    assert tell(step(20)) == [step(20)]
    for moved in (20, 22, 19, 23, 27):
        assert tell(step(moved, ratio=0.96)) == []


def test_a_step_that_is_lost_and_found_again_is_no_news(tell):
    tell(step(20))
    assert tell() == []
    assert tell(step(21)) == []


def test_a_second_step_soon_after_is_news(tell):
    tell(step(20))
    assert tell(step(23), step(20)) == [step(23)]
    assert tell(step(21), step(24)) == []


def test_a_step_far_from_one_that_vanished_is_news(tell):
    tell(step(20))
    assert tell(step(40)) == [step(40)]


@pytest.mark.parametrize(
    "other", [{"ratio": 1.05}, *({name: "cost"} for name in ("host", "config", "workload", "metric", "kind"))]
)
def test_another_series_or_direction_is_news(tell, other):
    tell(step(20))
    assert tell(step(20, **other)) == [step(20, **other)]


def test_distance_is_counted_in_sweeps_and_not_in_days(tell):
    weekly = [night(0) + timedelta(weeks=number) for number in range(20)]
    tell(step(0, time=weekly[10]), starts=weekly)
    assert tell(step(0, time=weekly[12]), starts=weekly) == []


def test_a_damaged_record_is_named(tmp_path):
    (tmp_path / FILE).write_text("{")
    with pytest.raises(BootmatrixError, match=r"announced\.json is damaged\. Delete it"):
        Announced.read(tmp_path)
