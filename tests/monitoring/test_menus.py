import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from support.attributed import write_attributed
from support.grafana import NAMES, DataSource, Page, escape_regex
from support.lab_history import DOTTED, GONE_ONE_NIGHT, GONE_TWO_NIGHTS, HOSTS, LAST_HOSTS, SINCE_2018
from support.sweeps import Config, write_sweep

from bootmatrix.outputs.influx.lines import nanoseconds
from bootmatrix.outputs.influx.schema import SweepPoints
from bootmatrix.results.sources import load_sources


@pytest.mark.parametrize("name", NAMES)
def test_a_dashboard_opens_on_the_newest_sweep(visit, nights, name):
    page = visit(name)
    assert page.options["experiment"] == ["nightly", "one-off (a+b)"]
    assert visit(name, days=SINCE_2018).options["experiment"] == ["nightly", "one-off (a+b)", "from 2018"]
    assert page.options["sweep"] == [night.sweep_id for night in reversed(nights)]
    assert page.options["baseline"] == ["default", "off", "stuff"]
    assert (page.options["config"], page.values["compared"]) == (
        ["default", "off", "stuff"],
        ["off", "stuff"],
    )
    assert page.options["workload"] == ["postmark", "sockperf", "syscall", "control"]
    assert page.values["sweep"] == nights[-1].sweep_id


@pytest.mark.parametrize("name", ["compare-configs", "across-machines", "workload-detail"])
def test_the_hosts_of_a_sweep_are_in_order_of_generation(visit, name):
    assert visit(name).values["host"] == LAST_HOSTS


@pytest.mark.parametrize("name", ["trends", "fleet"])
def test_a_history_also_offers_the_hosts_that_are_gone(visit, name):
    assert sorted(visit(name).values["host"]) == sorted([*LAST_HOSTS, GONE_ONE_NIGHT, GONE_TWO_NIGHTS])


@pytest.mark.parametrize("name", ["across-machines", "trends"])
def test_the_primary_metric_comes_first(visit, name):
    assert visit(name, workload="syscall").options["metric"] == ["null_call", "context_switch"]


def test_the_sweeps_own_baseline_comes_first(visit, empty, tmp_path):
    source, push = empty
    push(write_sweep(tmp_path, baseline="stuff").path)
    assert visit("compare-configs", source).options["baseline"] == ["stuff", "default", "off"]


def test_a_sweep_of_very_many_configs_offers_its_own_baseline_alone(visit, empty, tmp_path):
    source, push = empty
    push(write_sweep(tmp_path, configs={f"c{n}": Config() for n in range(101)}, rounds=1, runs=1).path)
    page = visit("compare-configs", source)
    assert (page.options["baseline"], len(page.options["config"])) == (["c0"], 101)


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"attribution"}))
def test_the_menu_of_configs_narrows_every_panel(visit, name):
    def mentions(page):
        copies = [(panel, repeat) for panel, repeat in page.copies() if repeat.get("host", DOTTED) == DOTTED]
        # A warning or a cause speaks of the whole sweep.
        return {
            panel["title"]
            for panel, repeat in copies
            if '"stuff"' in json.dumps([repeat, page.frames(panel, **repeat)])
        }

    assert len(mentions(visit(name))) >= 3
    assert mentions(visit(name, config=["off"])) == set()


def test_a_config_with_symbols_in_its_name_can_be_chosen(visit):
    page = visit(
        "compare-configs", experiment="from 2018", days=SINCE_2018, baseline="3.0", config=["fast|er"]
    )
    assert page.values["compared"] == ["fast|er"]
    assert list(page.show("Workloads against", host="101").columns) == ["workload", "fast|er"]


def test_a_sweep_that_was_pushed_without_progress_configs_and_bounds_still_shows(
    visit, server, empty, tmp_path
):
    source, _ = empty
    for days in (2, 1):
        started = datetime.now(UTC) - timedelta(days=days)
        sweep = load_sources([write_attributed(tmp_path, hosts=["skylake"], started=started, rounds=3).path])
        lines = SweepPoints(sweep, nanoseconds(started)).lines()
        older = (
            line for line in lines if not re.match("sweep_progress,|choice,.*menu=(config|planned)", line)
        )
        body = re.sub(",percent_(low|high)=[^,]+", "", "\n".join(older)).encode()
        assert server.request("POST", f"/write?db={source.database}", body=body).status == 204
    expected = r"Warnings|Notes|Steps|Boots of sweep|Progress|\$compared against"
    for page in (visit(name, source) for name in NAMES):
        shown = {panel["title"] for panel, repeat in page.copies() if page.frames(panel, **repeat)}
        blank = {panel["title"] for panel in page.model["panels"] if "targets" in panel} - shown
        assert [title for title in blank if not re.match(expected, title)] == []


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_database_gives_no_error(empty, name):
    page = Page(name, empty[0])
    panels = [panel for panel in page.model["panels"] if "targets" in panel]
    assert [page.frames(panel) for panel in panels] == [[]] * len(panels)


def test_the_server_asks_for_the_password(server, source):
    login = {"INFLUX_USER": "grafana", "INFLUX_TOKEN": "wrong"}
    with pytest.raises(AssertionError, match="authorization failed"):
        Page("fleet", DataSource(server.environment | login))


def test_the_stand_in_escapes_as_grafana_does(library):
    text = "".join(map(chr, range(32, 127))) + "".join(HOSTS)
    assert escape_regex(text) == library(escape=text)
