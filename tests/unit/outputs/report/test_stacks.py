import re

import pytest
from support.attributed import write_attributed
from support.cli import bootmatrix
from support.pages import AWKWARD_NAMES, report_of, rows, section, words
from support.sweeps import WORKLOADS, Config, write_sweep

ONE_WORKLOAD = {"syscall": WORKLOADS["syscall"]}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    faults = {("haswell", "no-buffers", number): "rejected" for number in range(1, 6)}
    return write_attributed(tmp_path_factory.mktemp("results"), faults=faults, workloads=ONE_WORKLOAD).path


@pytest.fixture(scope="module")
def part(sweep):
    return section(report_of(sweep), "attribution")


def bars(chart):
    """Each one's name, left edge, top and width."""
    for path in chart.iter("path"):
        shape = re.match(r"M([-\d.]+),([-\d.]+)h([\d.]+)v", path.get("d"))
        if shape and path.find("title") is not None:
            yield path.find("title").text.partition(":")[0], *map(float, shape.groups())


def test_bars_are_as_long_as_the_costs_and_hosts_in_order_of_generation(sweep, part):
    figures = bootmatrix("compare", sweep, "--format", "json").json["attribution"]
    stacked = [
        one for one in figures if one["index"] and one["kind"] in ("part", "remainder") and not one["missing"]
    ]
    chart = part.find(".//figure//svg")
    drawn = list(bars(chart))
    assert [name for name, *_ in drawn] == [one["factor"] or "remainder" for one in stacked]
    pixels = drawn[0][3] / stacked[0]["cost"]
    assert [bar[3] for bar in drawn] == pytest.approx([abs(one["cost"]) * pixels for one in stacked], abs=0.1)
    zero = drawn[0][1]
    assert [left < zero for _, left, *_ in drawn] == [one["cost"] < 0 for one in stacked]
    tops = {one["host"]: top for one, (_, _, top, _) in zip(stacked, drawn, strict=True)}
    assert sorted(tops, key=tops.get) == ["haswell", "skylake", "zen"]
    assert "missing: buffers" in words(chart)


def test_notes_and_alternatives_are_on_the_page(part):
    assert 'also changes spectre_v2 from "Mitigation: IBRS"' in " ".join(map(words, part.iter("li")))
    assert ["buffers", "missing", "", ""] in rows(part)
    labels = [row[0] for row in rows(part)]
    assert labels[labels.index("retbleed") + 1] == "retbleed as stuff"


def test_names_stay_text_and_one_round_without_a_total_is_drawn(tmp_path):
    parts = {
        f"c{number}": Config("pti=off", 1.1, share={"kind": "part", "factor": name})
        for number, name in enumerate(AWKWARD_NAMES)
    }
    sweep = write_sweep(tmp_path, configs={"default": Config(), **parts}, workloads=ONE_WORKLOAD, rounds=1)
    part = section(report_of(sweep.path), "attribution")
    assert [name for name, *_ in bars(part.find(".//figure//svg"))] == list(AWKWARD_NAMES)
    assert "total missing" in words(part.find(".//figure//svg"))
