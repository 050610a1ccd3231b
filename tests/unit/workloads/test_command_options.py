"""The options `script`, `metrics`, `json_path`, `artifacts` and `format` of the workload `command`."""

import json
import math
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support.cli import bootmatrix
from support.jobs import WORK, has_ended, role_job
from support.local_shell import LocalShell
from support.tree_project import wait_for

from bootmatrix.targets.linux.shell import script
from bootmatrix.targets.linux.target import Linux
from bootmatrix.workloads import artifacts
from bootmatrix.workloads.command import read_script
from bootmatrix.workloads.measure import measure
from bootmatrix.workloads.suite_metrics import hold_to

REAL = Path(__file__).parents[2] / "fixtures/benchmarks"
SCORE = {"pattern": r"^score (\S+)$", "unit": "points", "better": "higher"}


@pytest.fixture
def shell(tmp_path):
    return LocalShell(tmp_path)


def run(shell, commands, **options):
    return measure(shell, role_job("command", run=commands, **options))


def run_script(shell, file, content):
    file.write_bytes(content)
    _, invocation = Linux().install_script(shell, file.name, read_script(file))
    return run(shell, invocation, **SCORE).record


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_first_line_is_honoured_however_the_script_was_saved(shell, tmp_path, encoding):
    text = f"#!{sys.executable} -S\r\nprint('score', len('café'))\r\n"
    assert run_script(shell, tmp_path / "it's $(a).py", text.encode(encoding)).samples["value"] == [4]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"echo score 1; false; true", "exit status 1"),
        (b"#!/no/such/python\n", "the host has no /no/such/python, which the script's #! line names"),
        (Path(shutil.which("true")).read_bytes(), "cannot read 'value' from run 1"),
    ],
    ids=["no first line", "no interpreter", "a program"],
)
def test_other_kinds_of_script(shell, tmp_path, content, cause):
    assert cause in run_script(shell, tmp_path / "bench", content).cause


def test_metrics_keep_their_order_and_the_first_is_primary(shell):
    metrics = {"rate": {"json_path": "a.1", "unit": "1/s", "better": "higher"}, "time": SCORE}
    job = role_job("command", run="echo score 7; echo '{\"a\": [1, 2.5]}'", metrics=metrics)
    assert measure(shell, job).record.samples == {"rate": [2.5], "time": [7]}
    assert [each.primary for each in job.description.metrics_for(job.options).values()] == [True, False]
    record = run(shell, "echo '{\"a\": 3}'", json_path="a", unit="s", better="lower").record
    assert (list(record.samples), record.samples["value"]) == (["value", "time"], [3])


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("script: absent.py", "there is no script 'absent.py' in"),
        ("script: bench/a.sh --fast", "as `arguments`"),
        ("script: empty.sh", "is empty"),
        ("script: bench/a.sh, run: x", "both 'run' and 'script'"),
        ("run: x, windows_script: absent.ps1", "there is no script"),
        ("run: ./bench/a.sh --fast", "write `script: ./bench/a.sh`"),
        ("run: x, arguments: y", "lack 'script'"),
        ("run: x, json_path: a, unit: u", "lack 'better'"),
        ("run: x, format: gotest", "cannot be 'gotest'"),
        ("run: x, format: go, json_path: a, unit: u, better: lower", "both 'json_path' and 'format'"),
        ("run: x, metrics: {}", "is empty"),
        ("run: x, metrics: {a: {json_path: a, unit: u}}", "metric 'a' lack 'better'"),
        ("run: x, metrics: {a: {}}", "lack 'pattern' or 'json_path'"),
        ("run: x, metrics: {a: {pattern: a, unit: u, better: lower}}", "has 0 groups"),
        ("run: x, metrics: {a: {jsonpath: a, unit: u, better: lower}}", "json_path"),
        *(
            (f"run: x, artifacts: ['{path}']", "outside")
            for path in ("/etc/a", "a/../../b", r"C:\a", r"..\a")
        ),
    ],
)
def test_check_names_the_mistake_and_its_line(lab, options, problem):
    (lab.folder / "bench").mkdir()
    (lab.folder / "bench/a.sh").write_text("true")
    (lab.folder / "empty.sh").touch()
    found = lab.problem(f"workloads: [command: {{{options}}}]")
    assert found.startswith("1: ")
    assert problem in found


@pytest.mark.parametrize("options", ["run: python3 a.py", "run: a.py", "run: ./a.py, prepare: make"])
def test_check_only_warns_of_a_file_that_the_host_may_have(lab, options):
    (lab.folder / "a.py").write_text("pass")
    finished = bootmatrix("check", lab.write(f"workloads: [command: {{{options}}}]"))
    assert (finished.status, "write `script: " in finished.stderr) == (0, True)


def test_a_script_is_found_in_the_labs_folder_from_anywhere(lab, monkeypatch):
    (lab.folder / "experiments").mkdir()
    (lab.folder / "a.py").write_text("pass")
    lab.file = lab.folder / "experiments/a.yml"
    monkeypatch.chdir(lab.roles)
    [use] = lab.load("workloads: [command: {script: a.py, artifacts: '*.log'}]").workloads
    assert use.name == "command-a.py"


def test_artifacts_are_the_last_runs_files_and_folders_even_after_a_failure(shell):
    commands = r"""mkdir -p out/deep; printf 'a\0\r\n' >'out/deep/-é b'; : >out/.empty; echo run >>'new
line.log'; ln -sf out/.empty inner.log; echo >other; [ "$(cat new*)" = run ]"""
    measured = run(shell, commands, artifacts=["*.log", "out", "out/deep/*", "absent*"])
    assert (measured.record.outcome, measured.record.problems) == ("failed", [])
    assert measured.files == {
        "inner.log": b"",
        "new\nline.log": b"run\nrun\n",
        "out/deep/-é b": b"a\0\r\n",
        "out/.empty": b"",
    }


@pytest.mark.parametrize(
    ("commands", "pattern", "problem"),
    [
        ("ln -sf {outside}/secret a", "a", "'a' was not fetched: it leads outside the scratch folder"),
        ("ln -sfn {outside} a", "a/*", "'a/secret' was not fetched: it leads outside"),
        ("mkdir -p a; ln -sfn {outside} a/b", "a", "'a/b' was not fetched: it leads outside"),
        ("ln -sfn . a", "a", "is a link that is not followed"),
        ("rm -f a; mkfifo a", "a", "not a plain file"),
        (f"truncate -s {artifacts.MOST_MIB * 2**20 + 1} a", "a", "over the limit of 32 MiB"),
    ],
)
def test_a_refused_artifact_costs_neither_the_samples_nor_the_others(
    shell, tmp_path, commands, pattern, problem
):
    (outside := tmp_path / "outside").mkdir()
    (outside / "secret").write_text("kept")
    measured = run(shell, commands.format(outside=outside) + "; echo >z", artifacts=[pattern, "z"])
    [found] = measured.record.problems
    assert problem in found
    assert (measured.files, list(measured.record.samples)) == ({"z": b"\n"}, ["time"])
    assert (outside / "secret").read_text() == "kept"


def test_the_limits_are_for_all_artifacts_together(shell, monkeypatch):
    monkeypatch.setattr(artifacts, "MOST_MIB", 1)
    monkeypatch.setattr(artifacts, "MOST_FILES", 3)
    measured = run(shell, "truncate -s 1M a; echo >b; touch c d e", artifacts=["*", "absent"])
    assert {name: len(data) for name, data in measured.files.items()} == {"a": 2**20, "c": 0}
    assert [problem.split()[2] for problem in measured.record.problems] == ["'b'", "'d'"]
    assert measured.record.notes == ["no artifact matches 'absent'"]


def test_the_controller_takes_no_name_that_leads_out_and_no_part_of_a_file():
    found = artifacts.read_artifacts("m artifact Li4vYQ== 1\nYQ==\nm artifact YQ== 2\nYQ==\n", "m")
    assert (found.files, len(found.problems)) == ({}, 2)


@pytest.mark.parametrize(
    ("form", "file", "unit", "names"),
    [
        ("go", "go.txt", "ns/op", ["Join", "Repeat/size-16", "Repeat/size-1024"]),
        ("pyperf", "pyperf.json", "s", ["sort", "join"]),
        ("google-benchmark", "google-benchmark.json", "ns", ["BM_Copy/64", "BM_Copy/4096", "BM_Fill"]),
        ("hyperfine", "hyperfine.json", "s", ["sleep 0.01", "sleep 0.02"]),
    ],
)
def test_a_format_gives_a_sample_of_each_benchmark_in_each_run(shell, form, file, unit, names):
    record = run(shell, f"echo building; cat {REAL / file}; echo done", format=form, runs=2).record
    assert [(name, each.unit, each.better, each.primary) for name, each in record.metrics.items()] == [
        (name, unit, "lower", name == "geomean") for name in ("geomean", *names)
    ]
    product = math.prod(record.samples[name][0] for name in names)
    assert record.samples["geomean"] == pytest.approx([product ** (1 / len(names))] * 2)
    assert record.costs == {}
    if form == "go":
        assert record.samples["Join"] == pytest.approx([math.sqrt(70.83 * 177)] * 2)
        assert record.notes == ["these were skipped: Skipped"]


@pytest.mark.parametrize(
    ("form", "commands", "cause"),
    [
        ("go", f"cat {REAL}/go-failed.txt", "Late (Go reports FAIL)"),
        ("go", "echo PASS", "no benchmark in it has a sample"),
        ("go", "echo BenchmarkA 1 0 ns/op", "A (it gave 0"),
        ("go", "echo >>n; echo BenchmarkA$(wc -l <n) 1 5 ns/op", "differ in their benchmarks: A2, A3"),
        ("google-benchmark", f"cat {REAL}/google-benchmark-failed.json", "BM_Broken (no such device)"),
        ("hyperfine", f"cat {REAL}/hyperfine-failed.json", "false (exit status 1)"),
        ("hyperfine", f"cat {REAL}/hyperfine.json; exit 3", "exit status 3"),
        ("pyperf", f"cat {REAL}/hyperfine.json", "no whole JSON document"),
    ],
)
def test_a_benchmark_that_fails_fails_its_workload(shell, form, commands, cause):
    record = run(shell, commands, format=form, runs=2).record
    assert (record.samples, record.metrics) == ({}, {})
    assert cause in record.cause


def test_hyperfine_can_export_to_its_standard_output(shell):
    first, both = (json.dumps({"results": [{"command": c, "times": [2]} for c in cs]}) for cs in ("a", "ab"))
    commands = f"echo '{first}' >/dev/stdout; echo '{both}' >/dev/stdout; echo Summary"
    assert run(shell, commands, format="hyperfine").record.samples == {"geomean": [2], "a": [2], "b": [2]}


def test_a_mean_over_other_benchmarks_is_left_out(shell):
    first, same, fewer = (
        run(shell, f"printf 'Benchmark%s 1 5 ns/op\\n' {names}", format="go").record
        for names in ("A B C", "C B A", "A B")
    )
    for record in (same, fewer):
        hold_to(first, record)
    assert ("geomean" in same.samples, same.problems) == (True, [])
    assert list(fewer.samples) == list(fewer.metrics) == ["A", "B"]
    assert fewer.problems[0].endswith("the first boot in C")


def test_runs_that_outlive_their_connection_can_be_stopped(shell, tmp_path):
    noted, started = tmp_path / "pid", []

    class Dropping(LocalShell):
        def run(self, text, time_limit):
            started.append(
                subprocess.Popen(["sh", "-c", f"({self.moved(text)}); :"], stdout=subprocess.DEVNULL)
            )
            return super().run("", time_limit)

    job = role_job("command", run=f"echo $$ >{noted}.new; mv {noted}.new {noted}; exec sleep 100")
    measure(Dropping(tmp_path), replace(job, runs=5))
    wait_for(noted.exists)
    assert shell.run(script("runs_stop", work_directory=WORK), 60).status == 0
    started[0].wait(60)
    wait_for(lambda: has_ended(int(noted.read_text())))
    assert not list((shell.host_folder / "work").iterdir())
