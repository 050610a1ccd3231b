import time
from datetime import datetime

import pytest

from bootmatrix.cli.nightly.deadline import read_deadline
from bootmatrix.util.errors import InputError

at = datetime.fromisoformat


@pytest.fixture(autouse=True)
def _in_berlin():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("now", "text", "home_by"),
    [
        ("2026-01-10T22:00+01:00", "07:00", "2026-01-11T07:00+01:00"),
        ("2026-01-11T00:30+01:00", " 7:00", "2026-01-11T07:00+01:00"),
        ("2026-01-10T23:30Z", "00:15", "2026-01-12T00:15+01:00"),
        ("2026-01-11T07:00+01:00", "07:00", "2026-01-12T07:00+01:00"),
        ("2026-03-28T22:00+01:00", "07:00", "2026-03-29T07:00+02:00"),
        ("2026-10-24T22:00+02:00", "07:00", "2026-10-25T07:00+01:00"),
        ("2026-01-09T22:00+01:00", "2026-01-12 07:00", "2026-01-12T07:00+01:00"),
        ("2026-01-09T22:00+01:00", "2026-01-12T07:00Z", "2026-01-12T08:00+01:00"),
    ],
)
def test_a_deadline_is_the_next_such_time_on_the_local_clock(now, text, home_by):
    assert read_deadline(text, 30, at(now)).home_by == at(home_by)


def test_the_sweep_stops_early_enough_for_the_way_home_even_as_the_clocks_change():
    deadline = read_deadline("03:15", 45, at("2026-03-28T22:00+01:00"))
    assert deadline.stop_at == at("2026-03-29T01:30+01:00")


def test_without_a_deadline_nothing_stops():
    assert read_deadline(None, 30, at("2026-01-10T22:00Z")).stop_at is None


@pytest.mark.parametrize("text", ["", "7", "420", "7pm", "24:00", "07:60", "2026-01-12", "2026-13-01T07:00"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(InputError, match="such as 07:00"):
        read_deadline(text, 30, at("2026-01-10T22:00Z"))


@pytest.mark.parametrize("minutes", [0, -5, 1440, float("nan"), float("inf")])
def test_the_way_home_needs_some_time(minutes):
    with pytest.raises(InputError, match="--way-home"):
        read_deadline("07:00", minutes, at("2026-01-10T22:00Z"))
