import csv
import io
from dataclasses import replace
from datetime import timedelta

import pytest
from support.cli import bootmatrix
from support.sweeps import STARTED, Config, Metric, write_sweep
from support.tables import HEADER, write_table

from bootmatrix.analysis.compare import compare
from bootmatrix.results.sources import load_sources, load_sweeps


def exported(folder, *sources):
    finished = bootmatrix("export", *sources, "--output", folder / "export.csv")
    assert (finished.status, finished.stdout) == (0, ""), finished.stderr
    return folder / "export.csv"


def estimates(*sources):
    analysis = compare(load_sources(sources), all_pairs=True)
    found = (*analysis.comparisons, *analysis.geomeans, *analysis.pair_comparisons, *analysis.pair_geomeans)
    assert found
    return [replace(one, warnings=()) for one in found]


def test_an_export_gives_the_same_numbers_and_verdicts(tmp_path):
    sweep = write_sweep(
        tmp_path,
        hosts=("skylake", "zen"),
        baseline="stuff",
        indices={"io": ["sockperf", "postmark"], "a;b": ["syscall"]},
        simulated=True,
        faults={("zen", "off", 2): "rejected", ("skylake", "stuff", 1, "syscall"): "failed"},
    )
    table = exported(tmp_path, sweep.path)
    assert load_sources([table]).samples.equals(load_sources([sweep.path]).samples)
    assert set(estimates(table)) == set(estimates(sweep.path))


def test_a_baseline_without_samples_stays_the_baseline(tmp_path):
    sweep = write_sweep(tmp_path, rounds=1, faults={("skylake", "default", 1): "failed"})
    assert load_sources([exported(tmp_path, sweep.path)]).baseline == "default"


def test_a_history_keeps_each_sweep_with_its_own_baseline(tmp_path):
    write_sweep(tmp_path / "results", rounds=2)
    write_sweep(tmp_path / "results", rounds=2, baseline="off", started=STARTED + timedelta(days=1))
    table = exported(tmp_path, tmp_path / "results")
    assert [sweep.baseline for sweep in load_sweeps([table])] == ["default", "off"]
    assert estimates(table) == estimates(tmp_path / "results")


def test_text_that_looks_like_a_formula_stays_text(tmp_path):
    names = ["=1+1", "+x", "-O2", "@SUM(A1)", "\t=2", "'=3", "'quoted'", 'a, "b"', "two\nlines", "#1"]
    workloads = {name: {name: Metric(5, name, "higher")} for name in names}
    configs = dict.fromkeys(names, Config())
    sweep = write_sweep(tmp_path, rounds=1, runs=1, hosts=("=h",), configs=configs, workloads=workloads)
    table = exported(tmp_path, sweep.path)
    cells = [cell for row in csv.reader(io.StringIO(table.read_text())) for cell in row]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@", "\t"))]
    back = load_sources([table])
    assert back.samples.equals(load_sources([sweep.path]).samples)
    assert (back.baseline, back.configs) == ("=1+1", names)


def test_data_goes_to_stdout_and_gaps_to_stderr(tmp_path):
    sweep = write_sweep(tmp_path, rounds=1, faults={("skylake", "off", 1): "rejected"})
    finished = bootmatrix("export", sweep.path)
    assert finished.status == 0
    assert finished.stdout.startswith(HEADER)
    assert {row["config"] for row in csv.DictReader(io.StringIO(finished.stdout))} == {"default", "stuff"}
    assert finished.stderr.startswith("warning: skylake: off, round 1: rejected")


@pytest.mark.parametrize("file_format", ["csv", "pts"])
def test_a_sweep_without_samples_is_a_warning(tmp_path, file_format):
    sweep = write_sweep(tmp_path, rounds=1)
    sweep.journal_file("skylake").unlink()
    finished = bootmatrix("export", sweep.path, "--format", file_format)
    assert finished.status == 0
    assert "no samples to export" in finished.stderr


@pytest.mark.parametrize(("name", "message"), [("table.csv", "is one of the sources"), ("no/x", "cannot be")])
def test_a_bad_output_is_refused(tmp_path, name, message):
    table = write_table(tmp_path, "h,a,1,w,m,1,s,lower")
    before = table.read_bytes()
    finished = bootmatrix("export", table, "--output", tmp_path / name)
    assert finished.status == 2
    assert message in finished.stderr
    assert table.read_bytes() == before
