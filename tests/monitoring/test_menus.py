import pytest
from support.grafana import NAMES, DataSource, Page, escape_regex
from support.lab_history import GONE_ONE_NIGHT, GONE_TWO_NIGHTS, HOSTS, LAST_HOSTS
from support.sweeps import Config, write_sweep


@pytest.mark.parametrize("name", NAMES)
def test_a_dashboard_opens_on_the_newest_sweep(visit, nights, name):
    page = visit(name)
    assert page.options["experiment"] == ["nightly", "one-off (a+b)", "from 2018"]
    assert page.options["sweep"] == [night.sweep_id for night in reversed(nights)]
    assert page.options["baseline"] == ["default", "off", "stuff"]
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


def test_the_sweeps_own_baseline_comes_first(empty, tmp_path):
    source, push = empty
    push(write_sweep(tmp_path, baseline="stuff").path)
    assert Page("compare-configs", source).options["baseline"] == ["stuff", "default", "off"]


def test_a_sweep_of_very_many_configs_offers_its_own_baseline_alone(empty, tmp_path):
    source, push = empty
    push(write_sweep(tmp_path, configs={f"c{n}": Config() for n in range(101)}, rounds=1, runs=1).path)
    assert Page("compare-configs", source).options["baseline"] == ["c0"]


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
