"""The generated reference is current, and the pages that are written by hand name all that the code has."""

import re
from collections import defaultdict
from typing import get_args

import pytest
from support.attributed import write_attributed
from support.cli import bootmatrix
from support.manual import CHECKOUT, code_spans
from support.scripts import import_script

from bootmatrix.axes.config import PRESETS
from bootmatrix.host.findings import Check
from bootmatrix.outputs.influx.schema import SweepPoints
from bootmatrix.results.sources import load_sources

reference = import_script("reference")


def named_in(page):
    return set(code_spans(CHECKOUT / "docs" / page))


def keys_of(*records):
    return {key for record in records for key in record}


@pytest.mark.parametrize("page", reference.PAGES, ids=lambda page: page.name)
def test_the_reference_is_current(page):
    assert page.read_text() == reference.filled_in(page), "run: python scripts/reference.py"


def test_every_part_that_the_script_can_write_is_on_a_page():
    found = [part for page in reference.PAGES for part in reference.GENERATED.finditer(page.read_text())]
    assert {part[2].split()[0] for part in found} == set(reference.PARTS)


def test_every_host_variable_has_a_meaning():
    page = (CHECKOUT / "docs/reference/variables.md").read_text()
    meanings = dict(re.findall(r"^\| `(bootmatrix_\w+)` \|.*?\| (.*)\|$", page, re.M))
    assert "bootmatrix_power" in meanings
    assert [name for name, meaning in meanings.items() if not meaning.strip()] == []


def test_every_preflight_check_is_described():
    checks = {name for kind in get_args(Check) for name in get_args(kind)}
    assert "loader" in checks
    assert checks - named_in("reference/variables.md") == set()


def test_every_preset_is_described():
    assert set(PRESETS) - named_in("guides/experiments.md") == set()


@pytest.mark.parametrize(
    ("command", "lists"),
    [
        ("compare", ["hosts", "comparisons", "geomeans", "attribution"]),
        ("advise", ["advice"]),
        ("status", ["sweeps"]),
    ],
)
def test_every_key_of_the_json_is_described(tmp_path, command, lists):
    write_attributed(tmp_path, hosts=("skylake",), rounds=3)
    printed = bootmatrix(command, tmp_path, "--format", "json").json
    keys = keys_of(printed, *(printed[name][0] for name in lists))
    assert keys - named_in("reference/json.md") == set()


def test_the_influxdb_schema_is_that_of_the_points(tmp_path):
    sweep = write_attributed(tmp_path, hosts=("skylake",), rounds=3)
    boots = sweep.read_journal("skylake").boots
    sweep.journal_file("skylake").unlink()
    for boot in boots:
        boot.observed.vm = boot.observed.model_copy()
        sweep.append_boot(boot)
    tags, fields = defaultdict(set), defaultdict(set)
    for line in SweepPoints(load_sources([tmp_path]), 0).lines():
        series, values = re.split(r"(?<!\\) ", re.sub(r'"(\\.|[^"\\])*"', "", line), maxsplit=1)
        measurement = series.partition(",")[0]
        tags[measurement].update(re.findall(r"(?<!\\),(\w+)=", series))
        fields[measurement].update(re.findall(r"(\w+)=", values))
    page = (CHECKOUT / "docs/reference/influxdb.md").read_text()
    rows = {name: cells for name, *cells in re.findall(r"^\| `(\w+)` \|(.*)\|(.*)\|$", page, re.M)}

    # The others need a failure, a history or a slice.
    assert rows.keys() - tags.keys() == {"failure", "change", "note", "slice"}
    for name in rows.keys() & tags.keys():
        listed_tags, listed_fields = (set(re.findall(r"\w+", cell)) for cell in rows[name])
        assert listed_tags == tags[name] - {"experiment", "host"}, name
        assert listed_fields <= fields[name], name
