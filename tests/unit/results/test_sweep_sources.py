"""Sweeps' folders as sources, alone and together."""

import json
from datetime import timedelta

import polars as pl
import pytest
from support.cli import bootmatrix
from support.sweeps import STARTED, WORKLOADS, Config, Metric, write_sweep
from support.tables import write_table

from bootmatrix.analysis.compare import compare
from bootmatrix.cli.nightly.job import look_for_steps
from bootmatrix.cli.nightly.summary import Summary
from bootmatrix.results.records import HostRecord
from bootmatrix.results.sources import load_sources, load_sweeps
from bootmatrix.util.errors import InputError

LATER = STARTED + timedelta(days=1)


def test_only_ok_workloads_of_ok_boots_give_samples(tmp_path):
    faults = {
        ("skylake", "off", 1): "rejected",
        ("skylake", "stuff", 1): "missing",
        ("skylake", "default", 2, "postmark"): "failed",
    }
    dataset = load_sources([write_sweep(tmp_path, rounds=2, faults=faults).path])
    postmark = dataset.samples.filter(workload="postmark")
    assert set(postmark.select("config", "round").rows()) == {("default", 1), ("stuff", 2), ("off", 2)}
    assert postmark["run"].to_list() == [1, 2, 3] * 3
    assert len(dataset.warnings) == 3


def test_a_running_sweep_can_be_read(tmp_path):
    sweep = write_sweep(tmp_path, rounds=1)
    journal = sweep.journal_file("skylake")
    journal.write_bytes(journal.read_bytes()[:-40])
    dataset = load_sources([sweep.path])
    assert dataset.samples["config"].n_unique() == 2
    assert "line 3" in dataset.warnings[0]
    journal.unlink()
    assert load_sources([sweep.path / "manifest.json"]).samples.is_empty()


def test_a_boot_that_was_recorded_twice_counts_once(tmp_path):
    sweep = write_sweep(tmp_path, rounds=1)
    before = load_sources([sweep.path]).samples
    sweep.append_boot(sweep.read_journal("skylake").boots[0])
    assert load_sources([sweep.path]).samples.equals(before)


def test_a_folder_of_sweeps_gives_the_newest_or_all(tmp_path):
    write_sweep(tmp_path, rounds=1, sweep="a", started=LATER)
    write_sweep(tmp_path, rounds=1, sweep="b")
    assert load_sources([tmp_path]).sweep_id == "a"
    assert [sweep.sweep_id for sweep in load_sweeps([tmp_path / "retbleed"])] == ["b", "a"]
    assert load_sources([tmp_path], every_sweep=True).configs == ["default", "stuff", "off"]


def test_two_sweeps_are_compared_unpaired_and_never_pooled(tmp_path):
    old = write_sweep(tmp_path, sweep="old", configs={"default": Config()})
    new = write_sweep(tmp_path, sweep="new", configs={"default": Config(speed=0.8)}, started=LATER, seed=2)
    dataset = load_sources([old.path, new.path])
    assert dataset.configs == ["default", "default@new"]
    comparisons = compare(dataset).comparisons
    assert {(one.paired, one.verdict, one.boots) for one in comparisons} == {(False, "slower", 5)}


def test_sweeps_of_different_hosts_keep_their_config_names(tmp_path):
    first = write_sweep(tmp_path, rounds=1)
    second = write_sweep(tmp_path, rounds=1, hosts=("zen",), started=LATER)
    assert load_sources([first.path, second.path]).configs == ["default", "stuff", "off"]


def test_a_sweep_named_twice_or_with_its_export_counts_once(tmp_path):
    sweep = write_sweep(tmp_path, rounds=2)
    bootmatrix("export", sweep.path, "--output", tmp_path / "copy.csv")
    dataset = load_sources([tmp_path / "copy.csv", sweep.path, sweep.path])
    assert dataset.samples.equals(load_sources([sweep.path]).samples)
    assert len(dataset.sweeps) == 1
    assert "count once" in dataset.warnings[0]


def test_tables_of_one_name_are_told_apart_by_their_folders(tmp_path):
    before = write_table(tmp_path / "before", "h,a,1,w,m,1,s,lower")
    after = write_table(tmp_path / "after", "h,a,1,w,m,2,s,lower")
    samples = load_sources([before, after]).samples
    assert samples.filter(pl.col("config") != "a").select("config", "value").rows() == [("a@after/table", 2)]


def test_sources_that_disagree_on_a_unit_are_refused(tmp_path):
    other = {"postmark": {"transactions": Metric(4.2, "k/s", "higher")}}
    first = write_sweep(tmp_path, rounds=1, workloads=WORKLOADS)
    second = write_sweep(tmp_path, rounds=1, workloads=other, started=LATER)
    with pytest.raises(InputError, match=r"has the unit '1/s'.*has the unit 'k/s'"):
        load_sources([first.path, second.path])


@pytest.mark.parametrize(("name", "message"), [("", "holds no sweep"), ("absent", "cannot be read")])
def test_a_path_without_results_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        load_sources([tmp_path / name])


DAMAGE = {
    "cut": lambda file: file.write_bytes(file.read_bytes()[:300]),
    "empty": lambda file: file.write_bytes(b""),
    "lost": lambda file: file.unlink(),
    "newer format": lambda file: file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 99})),
}


def write_nights(folder):
    return [
        write_sweep(folder, rounds=2, sweep=name, started=STARTED + timedelta(days=day), seed=day)
        for day, name in enumerate(["mon", "tue", "wed"])
    ]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(("night", "newest"), [(1, "wed"), (2, "tue")])
def test_a_damaged_sweep_is_named_and_the_others_are_read(tmp_path, damage, night, newest):
    damaged = write_nights(tmp_path)[night].path
    DAMAGE[damage](damaged / "manifest.json")
    assert load_sources([tmp_path]).sweep_id == newest
    assert [sweep.sweep_id for sweep in load_sweeps([tmp_path])] == ["mon", newest]
    for command in ("compare", "changes", "export"):
        finished = bootmatrix(command, tmp_path)
        assert (finished.status, f"sweep {damaged.name} was left out" in finished.stderr) == (0, True)
    assert bootmatrix("compare", damaged).status == 2
    assert bootmatrix("compare", tmp_path, "--fail-on-regression", "5").status == (newest != "wed")


def test_a_night_tells_of_a_damaged_sweep_in_its_history(tmp_path):
    DAMAGE["cut"](write_nights(tmp_path)[0].path / "manifest.json")
    look_for_steps(tmp_path / "retbleed", summary := Summary("retbleed"))
    assert "sweep mon was left out" in summary.problems[0]


def test_a_sweep_without_boots_is_not_the_newest(tmp_path):
    empty = write_nights(tmp_path)[2]
    empty.journal_file("skylake").unlink()
    empty.write_host(HostRecord(host="skylake", problem="It is claimed by another run"))
    dataset = load_sources([tmp_path])
    assert dataset.sweep_id == "tue"
    assert "wed has no boots, and was passed over. skylake: It is claimed" in dataset.warnings[1]
