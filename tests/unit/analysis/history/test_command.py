"""`bootmatrix changes` on sweeps' folders and on tables."""

import json
import re
from itertools import pairwise

import pytest
from support.cli import bootmatrix
from support.histories import WORKLOADS, night, speeds, write_history
from support.sweeps import CPUS, Config, Metric
from support.tables import HEADER, write_table

from bootmatrix.analysis.history.changes import find_changes
from bootmatrix.outputs.changes_text import describe
from bootmatrix.results.sources import load_sweeps


def stepped(results, **from_then_on):
    """Eight nights. `default` is 20% slower from the fifth, 5 March."""
    later = {"configs": speeds(default=0.8)} | from_then_on
    return write_history(results, 8, lambda number: later if number >= 4 else {})


def changes(*sources):
    return bootmatrix("changes", *sources, "--format", "json").json


def summary(answer):
    return [(one["config"], one["kind"], one["time"], round(one["ratio"], 1)) for one in answer["changes"]]


def test_a_step_has_its_size_night_and_cause(tmp_path):
    stepped(tmp_path, hosts={"skylake": {"kernel": "6.13", "microcode": ["0xf4"], "bios": "1.50"}})
    cause = (
        "kernel (6.13 against 6.12.48+deb13-amd64); BIOS (1.50 against 1.40); microcode (0xf4 against 0xf0)"
    )
    value, cost = changes(tmp_path)["changes"]
    common = {"host": "skylake", "workload": "syscall", "metric": "null_call", "cause": cause}
    common |= {"time": "2026-03-05T02:00:00Z", "sweep": "20260305T020000Z", "experiment": "nightly"}
    assert value == value | common | {"config": "default", "kind": "value", "ratio": pytest.approx(0.8, 0.02)}
    assert cost == cost | common | {"config": "off", "kind": "cost", "ratio": pytest.approx(1.25, 0.02)}
    assert re.fullmatch(
        r"2026-03-05  skylake  \(sweep 20260305T020000Z of nightly\)\n"
        rf"  Changed then: {re.escape(cause)}\n"
        r"  default: syscall null_call became 20% slower \(4[12]\d\.?\d? to 52\d\.?\d? ns\)\n"
        r"  off: syscall null_call became 2\d% faster against default \(\+\d\d% to \+8\d%\)\n\n"
        r"2 steps in 3 series over 8 sweeps\.\n",
        bootmatrix("changes", tmp_path).stdout,
    )


def test_a_clock_that_was_set_back_does_not_turn_a_step_round(tmp_path):
    def settings(number):
        return {"configs": speeds(default=0.8), "started": night(number - 100)} if number >= 4 else {}

    sweeps = write_history(tmp_path, 8, settings)
    for earlier, sweep in pairwise(sweeps):
        sweep.write_manifest(sweep.read_manifest().model_copy(update={"follows": [earlier.path.name]}))
    value, _ = changes(tmp_path)["changes"]
    assert (value["sweep"], value["ratio"]) == (sweeps[4].path.name, pytest.approx(0.8, 0.02))


def test_an_export_gives_the_same_steps_also_as_a_file_a_night(tmp_path):
    sweeps = stepped(tmp_path / "results")
    bootmatrix("export", tmp_path / "results", "--output", tmp_path / "all.csv")
    for number, sweep in enumerate(sweeps):
        bootmatrix("export", sweep.path, "--output", tmp_path / f"night{number}.csv")
    expected = summary(changes(tmp_path / "results"))
    assert len(expected) == 2
    assert summary(changes(tmp_path / "all.csv")) == expected
    assert summary(changes(*tmp_path.glob("night*.csv"))) == expected


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"hosts": {"skylake": {"cpu": CPUS["zen"]}}}, "the CPU"),
        ({"simulated": True}, "the hardware"),
        (
            {"workloads": {"syscall": {"null_call": Metric(0.42, "us", "lower")}}},
            "the unit of syscall null_call",
        ),
        ({"configs": speeds() | {"default": Config("nosmt", 0.8)}}, "the command line of default"),
    ],
)
def test_a_history_is_split_where_nights_are_not_comparable(tmp_path, settings, reason):
    stepped(tmp_path, **settings)
    answer = changes(tmp_path)
    assert answer["changes"] == []
    assert answer["warnings"] == [
        f"skylake: the history starts anew at 20260305T020000Z, with a change in {reason}"
    ]


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("manifest.json", '"options": {}', '"options": {"size": 9}', "the options of syscall"),
        ("hosts/skylake/journal.jsonl", '"tool_version":"1.0"', '"tool_version":"2"', "syscall's tool"),
    ],
)
def test_a_history_is_split_where_the_workload_changed(tmp_path, file, old, new, reason):
    for sweep in stepped(tmp_path)[4:]:
        (sweep.path / file).write_text((sweep.path / file).read_text().replace(old, new))
    answer = changes(tmp_path)
    assert answer["changes"] == []
    assert reason in answer["warnings"][0]


def test_a_step_after_a_split_is_found(tmp_path):
    def settings(number):
        return {"simulated": number >= 2, "configs": speeds(off=0.5 if number >= 6 else 1)}

    write_history(tmp_path, 9, settings)
    answer = changes(tmp_path)
    assert summary(answer) == [("off", kind, "2026-03-07T02:00:00Z", 0.5) for kind in ("cost", "value")]
    assert "skylake (guest)" in bootmatrix("changes", tmp_path).stdout


def test_experiments_are_separate_histories(tmp_path):
    stepped(tmp_path, name="other")
    finished = bootmatrix("changes", tmp_path)
    assert (finished.status, finished.stdout.startswith("Nothing could be searched")) == (0, True)
    assert "other: too few sweeps with samples to search: 4 of 6" in finished.stderr


def test_rejected_boots_and_lost_nights_make_no_step(tmp_path):
    def settings(number):
        faults = {("skylake", "off", 1): "rejected"} if number >= 5 else {}
        lost = {("skylake", config, at): "failed" for config in ("default", "off") for at in (1, 2, 3)}
        return {"faults": lost if number == 2 else faults}

    write_history(tmp_path, 9, settings)
    finished = bootmatrix("changes", tmp_path)
    assert (finished.status, finished.stdout) == (0, "No step in 3 series over 9 sweeps.\n")
    assert "off, round 1: rejected" in finished.stderr


@pytest.mark.parametrize(
    ("speed", "kernel", "expected"),
    [
        (0.978, "6", ("20260308", "")),
        (0.978, "7", ("20260307", "kernel (7 against 6)")),
        (1, "7", ("20260308", "one sweep earlier, kernel (7 against 6)")),
    ],
)
def test_an_update_settles_a_night_that_is_in_doubt(tmp_path, speed, kernel, expected):
    """Every night has the same luck, so that the seventh lies just on the old side."""

    def settings(number):
        config = Config(speed=1 if number < 6 else speed if number == 6 else 0.95)
        host = {"kernel": "6" if number < 6 else kernel}
        return {"configs": {"default": config}, "hosts": {"skylake": host}, "seed": 1, "boot_noise": 0.005}

    write_history(tmp_path, 12, settings)
    [change] = changes(tmp_path)["changes"]
    assert (change["sweep"][:8], change["cause"]) == expected


def test_a_table_without_times_is_refused(tmp_path):
    finished = bootmatrix("changes", write_table(tmp_path, "h,c,1,w,m,1,s,lower", header=HEADER))
    assert (finished.status, finished.stdout) == (2, "")
    assert "Add a column 'time'" in finished.stderr


def test_names_stay_text(tmp_path):
    name = "a\x1b[2J\nb"
    usual = {"workloads": {name: WORKLOADS["syscall"]}}
    write_history(tmp_path, 8, lambda number: usual | {"configs": speeds(off=1 + (number >= 4))})
    change = find_changes(load_sweeps([tmp_path]))[0]
    assert describe(change).startswith(r"skylake, 2026-03-05: off: a\x1b[2J\nb null_call became ")
    assert "\x1b" not in bootmatrix("changes", tmp_path).stdout
    assert (
        json.loads(bootmatrix("changes", tmp_path, "--format", "json").stdout)["changes"][0]["workload"]
        == name
    )
