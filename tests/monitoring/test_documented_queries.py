"""The schema's page: each example query as it stands there, and the table of measurements."""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from support.attributed import write_attributed
from support.dashboard_words import is_of_survivors, milliseconds, percent
from support.grafana import Page
from support.lab_history import DOTTED, OLD, SYMBOLS
from support.manual import CHECKOUT

from bootmatrix.analysis.compare import compare
from bootmatrix.results.sources import load_sources

PAGE = (CHECKOUT / "docs/reference/influxdb.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^### (.*?)\n.*?```sql\n(.*?)```", PAGE, re.M | re.S))


def answer(source, heading, *key):
    """Returns the other columns of each row, by the tags or the time in `key`."""
    found = {}
    for one in Page("trends", source).series(EXAMPLES[heading]):
        for time, *values in one["values"]:
            place = tuple((one["tags"] | {"time": time})[name] for name in key)
            assert place not in found
            found[place] = values
    assert found
    return found


def with_ends(result):
    return pytest.approx([percent(result), (result.low - 1) * 100, (result.high - 1) * 100])


def test_every_example_has_its_test():
    names = {"test_" + re.sub(r"\W+", "_", heading.lower().replace("'", "")) for heading in EXAMPLES}
    assert len(names) == PAGE.count("```sql")
    assert names <= set(globals())


def test_each_hosts_newest_result(source, nights, analyses):
    assert answer(source, "Each host's newest result", "host", "config") == {
        (one.host, one.config): [pytest.approx(percent(one)), one.verdict, night.sweep_id]
        for night, analysis in zip(nights, analyses, strict=True)
        for one in analysis.geomeans
        if one.index == "all"
    }


def test_the_first_example_becomes_bars_by_the_two_transformations_that_it_names(source, library, analyses):
    key, first = (
        {"operation": "groupby", "aggregations": []},
        {"operation": "aggregate", "aggregations": ["first"]},
    )
    matrix = {"rowField": "host", "columnField": "config", "valueField": "percent (first)"}
    panel = {
        "targets": [{"refId": "A", "resultFormat": "table", "query": EXAMPLES["Each host's newest result"]}],
        "transformations": [
            {"id": "groupBy", "options": {"fields": {"host": key, "config": key, "percent": first}}},
            {"id": "groupingToMatrix", "options": matrix},
        ],
        "fieldConfig": {"defaults": {}, "overrides": []},
    }
    [[hosts, off, stuff]] = library(panel=panel, frames=Page("trends", source).frames(panel), mode="dark")
    assert (off["name"], stuff["name"]) == ("off", "stuff")
    bars = {host["value"]: bar["value"] for host, bar in zip(hosts["cells"], off["cells"], strict=True)}
    [mean] = (
        one for one in analyses[-1].geomeans if (one.host, one.config, one.index) == (OLD, "off", "all")
    )
    assert bars[OLD] == pytest.approx(percent(mean))


def test_a_cost_over_time_with_its_interval(source, nights, analyses):
    found = answer(source, "A cost over time, with its interval", "host", "time")
    assert (DOTTED, milliseconds(nights[-1].time)) not in found
    assert found == {
        (one.host, milliseconds(night.time)): with_ends(one)
        for night, analysis in zip(nights, analyses, strict=True)
        for one in analysis.comparisons
        if (one.config, one.metric) == ("off", "null_call") and not is_of_survivors(one)
    }


def test_against_another_baseline(source, nights):
    found, time = answer(source, "Against another baseline", "host", "time"), milliseconds(nights[0].time)
    assert {host: values for (host, at), values in found.items() if at == time} == {
        one.host: with_ends(one)
        for one in compare(nights[0], "off").geomeans
        if (one.config, one.index) == ("stuff", "all")
    }


def test_raw_values_by_day(source, nights):
    days = pl.DataFrame(
        {"sweep": night.sweep_id, "host": boot.host, "config": boot.config, "round": boot.round}
        | {"day": milliseconds(boot.started) // 86_400_000 * 86_400_000}
        for night in nights
        for boot in night.sweeps[0].boots
    )
    samples = pl.concat(night.samples for night in nights).filter(metric="null_call")
    medians = samples.join(days, days.columns[:-1]).group_by("host", "config", "day").agg(pl.median("value"))
    assert answer(source, "Raw values by day", "host", "config", "time") == {
        row[:3]: pytest.approx([row[3]]) for row in medians.rows()
    }


def test_what_each_mitigation_costs(empty, tmp_path):
    source, push = empty
    sweep = write_attributed(tmp_path, name="attribution", started=datetime.now(UTC) - timedelta(days=1)).path
    push(sweep)
    assert answer(source, "What each mitigation costs", "host", "factor") == {
        (split.host.name, one.factor): pytest.approx([one.cost * 100])
        for split in compare(load_sources([sweep])).splits
        for one in split.costs
        if (split.index, one.kind) == ("all", "part")
    }


def test_what_a_config_leaves_open(source):
    found = answer(source, "What a config leaves open", "host", "vulnerability")
    assert found[DOTTED, "meltdown"] == found[SYMBOLS, "retbleed"] == [False, "Vulnerable"]
    assert found[SYMBOLS, "meltdown"] == [True, "Not affected"]


def test_failed_and_rejected_boots(source, nights):
    boots = (boot for night in nights for boot in night.sweeps[0].boots)
    lost = Counter((boot.host, boot.config) for boot in boots if boot.outcome != "ok")
    assert answer(source, "Failed and rejected boots", "host", "config") == {
        place: [number] for place, number in lost.items()
    }


def test_boots_still_to_come(source):
    found = answer(source, "Boots still to come", "host")
    assert (found.pop((OLD,)), list(found.values())) == ([1], [[0]] * 7)


def test_the_table_names_the_tags_and_fields_that_are_stored(source):
    rows = re.findall(r"^\| `(\w+)` \|(.*)\|(.*)\|$", PAGE, re.M)
    stored = {
        kind: {one["name"]: {row[0] for row in one["values"]} for one in source.series(f"SHOW {kind} KEYS")}
        for kind in ("TAG", "FIELD")
    }
    # The lab of these tests has no slices, notes, attribution or VMs.
    assert {name for name, _, _ in rows} - set(stored["TAG"]) == {
        "slice",
        "note",
        "attribution",
        "vm_mitigation",
    }
    for name, tags, fields in (row for row in rows if row[0] in stored["TAG"]):
        assert stored["TAG"][name] - {"experiment", "host"} <= set(re.findall(r"\w+", tags)), name
        assert set(re.findall(r"\w+", fields)) - {"vm_kernel", "vm_cmdline"} <= stored["FIELD"][name], name
        assert ("simulated" in stored["FIELD"][name]) == (name not in ("cell", "boot_mean"))
