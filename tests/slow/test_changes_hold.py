"""The error rates of `changes`, on seeded histories of 60 nights, 3 rounds and 1% noise between boots.

Run with `-s` to see the figures of docs/concepts/statistics.md.
"""

import statistics

import pytest
from support.histories import History, night

from bootmatrix.analysis.history.changes import find_changes

TWENTY_WORKLOADS = {"workloads": 20, "shared_noise": 0, "own_noise": 0.01}
GAPS = {"missing_boots": 0.15, "drift": 0.005}


@pytest.mark.parametrize(
    "history",
    [
        pytest.param(History(step=0.96, trials=306), id="plain"),
        pytest.param(History(step=0.96, trials=102, bad_nights=0.03), id="bad nights"),
        pytest.param(History(step=0.96, trials=102, sweep=GAPS), id="missing boots"),
        pytest.param(History(step=0.96, trials=51, sweep=TWENTY_WORKLOADS), id="twenty workloads"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_step_of_four_percent_is_found(history):
    changes, places = find_changes(history.sweeps()), history.places
    near = [
        one
        for one in changes
        if (one.config, one.workload) == ("c1", "w0") and abs((one.time - night(places[one.host])).days) <= 2
    ]
    for kind in ("value", "cost"):
        ratios = {one.host: one.ratio for one in near if one.kind == kind}
        share, spread = len(ratios) / history.trials, statistics.stdev(ratios.values())
        print(f"\n{kind}: found {share:.1%}, spread {spread:.2%}")
        assert len(ratios) >= 0.9 * history.trials
        assert statistics.mean(ratios.values()) == pytest.approx(0.96, abs=0.003)
    assert len(changes) - len(near) <= 0.04 * history.trials


@pytest.mark.parametrize(
    "history",
    [
        pytest.param(History(trials=1000), id="plain"),
        pytest.param(History(trials=300, bad_nights=0.03), id="bad nights"),
        pytest.param(History(trials=300, sweep=GAPS), id="missing boots"),
        pytest.param(History(trials=100, sweep=TWENTY_WORKLOADS), id="twenty workloads"),
        pytest.param(History(trials=500, night_noise=0.015), id="noise between nights"),
    ],
)
def test_an_unchanged_config_raises_no_alarm(history):
    """Findings are final, so this counts an alarm on any of the nights. c1 has both kinds of series."""
    alarmed = {one.host for one in find_changes(history.sweeps()) if one.config == "c1"}
    print(f"\nalarms: {len(alarmed)} of {history.trials}")
    assert len(alarmed) <= 0.02 * history.trials


def test_a_step_keeps_its_place_as_nights_are_added():
    """With a step so small that its place is in doubt."""
    sweeps = History(step=0.98, trials=40, nights=40, bad_nights=0.03).sweeps()
    earlier = set()
    for nights in range(6, 41, 2):
        now = {(one.host, one.config, one.kind, one.time) for one in find_changes(sweeps[:nights])}
        assert now >= earlier
        earlier = now
    assert len(earlier) >= 30
