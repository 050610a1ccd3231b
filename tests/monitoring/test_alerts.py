"""When each alert rule rings."""

from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from support.alerts import RULES, link, ringing
from support.lab_history import DOTTED, GONE_ONE_NIGHT, GONE_TWO_NIGHTS, LAST_HOSTS, NEW_AND_BROKEN, QUOTED
from support.sweeps import Config, write_sweep

SILENT = "No result for two nights"


def hosts_of(instances):
    return sorted(labels["host"] for labels in instances)


def test_a_regression_rings_for_each_step_down(source, changes):
    keys = ("host", "config", "workload", "metric", "kind")
    steps = [tuple(getattr(one, key) for key in keys) for one in changes]
    assert {step[1:3] for step in steps} == {("off", "postmark")}
    assert sorted(tuple(map(one.get, keys)) for one in ringing(source, "Regression")) == sorted(steps)
    assert ringing(source, "Regression", hours_later=20 * 24) == []


def test_a_step_up_rings_no_alarm(empty, tmp_path):
    source, push = empty
    for night in range(12):
        started = datetime.now(UTC) - timedelta(days=12 - night)
        configs = {
            "default": Config(speed=1.3 if night > 5 else 1),
            "same": Config(speed=1.3 if night > 5 else 1),
        }
        write_sweep(tmp_path, started=started, seed=night, configs=configs, rounds=3)
    push(tmp_path)
    assert source.series('SELECT "ratio" FROM "change"')
    assert ringing(source, "Regression") == []


def test_failed_boots_ring_for_the_last_sweep_only(source):
    assert hosts_of(ringing(source, "Failed boots")) == sorted([QUOTED, DOTTED, NEW_AND_BROKEN])
    assert ringing(source, "Failed boots", hours_later=24) == []


def test_a_good_sweep_ends_the_alarm(empty, tmp_path):
    source, push = empty
    for hours, faults, expected in ((30, {("skylake", "off", 1): "failed"}, ["skylake"]), (6, {}, [])):
        push(write_sweep(tmp_path, started=datetime.now(UTC) - timedelta(hours=hours), faults=faults).path)
        assert hosts_of(ringing(source, "Failed boots")) == expected


@pytest.mark.parametrize(
    ("days_later", "expected"),
    [
        (0, [GONE_TWO_NIGHTS]),
        (1, [GONE_TWO_NIGHTS, GONE_ONE_NIGHT, NEW_AND_BROKEN]),
        (2, [GONE_TWO_NIGHTS, GONE_ONE_NIGHT, *LAST_HOSTS]),
        (17, []),
    ],
)
def test_a_host_rings_after_two_silent_nights_even_if_nothing_is_pushed(source, days_later, expected):
    instances = ringing(source, SILENT, hours_later=24 * days_later)
    assert hosts_of(instances) == sorted(expected)
    assert all(labels["experiment"] == "nightly" for labels in instances)


@pytest.mark.parametrize("title", RULES)
def test_an_alert_links_to_a_panel_that_shows_its_host(visit, source, title):
    rule, instances = RULES[title], ringing(source, title)
    uid, number = rule["annotations"]["__dashboardUid__"], int(rule["annotations"]["__panelId__"])
    assert (rule["dashboardUid"], rule["panelId"]) == (uid, number)
    assert instances
    for labels in instances:
        url = urlsplit(link(title, labels))
        assert url.path == f"/d/{uid}"
        chosen = {name.removeprefix("var-"): value for name, value in parse_qsl(url.query)}
        assert chosen == {name: labels[name] for name in labels.keys() - {"config", "kind"}}
        page = visit(uid.removeprefix("bootmatrix-"), **chosen)
        [panel] = (one for one in page.model["panels"] if one["id"] == number)
        assert set(page.show(panel["title"]).rows("host")) == {(labels["host"],)}


@pytest.mark.parametrize("title", RULES)
def test_an_empty_database_is_quiet(empty, title):
    assert ringing(empty[0], title) == []
    assert RULES[title]["noDataState"] == "OK"
