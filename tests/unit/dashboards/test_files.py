import json
import re
from itertools import combinations

import pytest
from support.grafana import DASHBOARDS, NAMES, dashboard, provisioned

SHARED = {"datasource", "experiment", "sweep", "host", "baseline", "config", "workload"}


def queries():
    text = json.dumps([*map(dashboard, NAMES), provisioned("alerting")])
    return set(map(json.loads, re.findall(r'"SELECT (?:[^"\\]|\\.)*"', text)))


# The SDK's newer model is one that only the latest Grafana can load.
@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_generator_and_the_files_agree(monkeypatch):
    monkeypatch.syspath_prepend(DASHBOARDS.parent)
    from dashboards.generator.files import json_files

    committed = {file.name: file.read_text(encoding="utf-8") for file in (DASHBOARDS / "json").iterdir()}
    assert json_files() == committed, "run: python -m dashboards.generator"
    assert len(committed) == 7


@pytest.mark.parametrize("name", NAMES)
def test_dashboards_share_their_variables_and_link_to_each_other(name):
    model = dashboard(name)
    variables = {one["name"] for one in model["templating"]["list"]}
    assert variables >= SHARED
    (link,) = model["links"]
    assert (link["type"], link["includeVars"], link["tags"]) == ("dashboards", True, model["tags"])
    text = json.dumps(model)
    assert set(re.findall(r"\$\{?([a-z]\w*)", text)) <= variables | {
        "timeFilter",
        "tag_config",
        "tag_host",
        "col",
    }
    assert set(re.findall(r"/d/([\w-]+)", text)) <= {dashboard(other)["uid"] for other in NAMES}


@pytest.mark.parametrize("name", NAMES)
def test_a_dashboard_opens_with_a_chart_and_can_be_refreshed(name):
    model = dashboard(name)
    assert model["panels"][0]["type"] in ("barchart", "bargauge", "timeseries")
    assert len({panel["id"] for panel in model["panels"]}) == len(model["panels"])
    assert (model["timepicker"]["hidden"], model["links"][0]["keepTime"]) == (False, True)
    assert model.get("refresh") == ("1m" if name == "fleet" else None)


def test_every_query_has_a_lower_time_bound():
    """InfluxDB 3 Core refuses a query over too many files, which all of history comes to be."""
    assert len(queries()) > 60
    for query in queries():
        assert re.search(r"\$timeFilter|time >?= 0\$\{\w*start:raw\}|time > now\(\) -", query), query


def test_the_dashboards_take_their_figures_from_documented_measurements():
    page = (DASHBOARDS.parent / "docs/reference/influxdb.md").read_text(encoding="utf-8")
    sources = (found for query in queries() for found in re.findall(r'FROM ((?:"\w+",? )+)', query))
    read = set(re.findall(r"\w+", " ".join(sources)))
    assert read - set(re.findall(r"^\| `(\w+)` \|", page, re.M)) == {"choice", "warning", "cost_cell"}


@pytest.mark.parametrize("name", NAMES)
def test_no_panels_overlap(name):
    places = [panel["gridPos"] for panel in dashboard(name)["panels"]]
    assert all(place["x"] + place["w"] <= 24 for place in places)
    for one, other in combinations(places, 2):
        assert any(
            a[at] + a[size] <= b[at] for a, b in ((one, other), (other, one)) for at, size in ("xw", "yh")
        )


def test_dashboards_and_rules_use_the_provisioned_data_source():
    (source,) = provisioned("datasources")["datasources"]
    rules = provisioned("alerting")["groups"][0]["rules"]
    assert {step["datasourceUid"] for rule in rules for step in rule["data"]} == {source["uid"], "__expr__"}
    for model in map(dashboard, NAMES):
        assert model["templating"]["list"][0]["current"]["value"] == source["uid"]
        assert {one["datasource"]["uid"] for one in model["panels"] if "targets" in one} == {"${datasource}"}
