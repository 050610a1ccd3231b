"""Work ends whole, and with its own status, under a closed pipe, an ASCII locale or a limit on memory."""

import os
import subprocess
from pathlib import Path

import pytest
from support.histories import WORKLOADS, speeds
from support.influxdb import local_influxdb
from support.sweeps import write_sweep
from support.tree_host import WORKLOAD
from support.tree_project import ANSIBLE_PLAYBOOK, BOOTMATRIX, TESTS, project, wait_for

__all__ = ["project"]

RUN = (*BOOTMATRIX, "run", "trial.yml")
PLAYBOOK = (*ANSIBLE_PLAYBOOK, str(TESTS.parent / "matrix.yml"), "-e", "experiment=trial.yml")
NIGHTLY = (*BOOTMATRIX, "nightly", "trial.yml")
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0"}
LIMITED = ("sh", "-c", 'ulimit -v 16000000; exec "$@"', "sh")


@pytest.fixture
def influxdb(project):
    with local_influxdb(project.base / "influxdb") as server:
        project.environment |= server.environment
        yield server


def unread(project, *arguments, program=BOOTMATRIX, streams=("stdout", "stderr")):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        return project.finish(project.start(*arguments, program=program, **dict.fromkeys(streams, pipe)))


@pytest.mark.parametrize("command", [RUN, PLAYBOOK, NIGHTLY], ids=["run", "ansible-playbook", "nightly"])
def test_a_pipe_that_closes_in_mid_sweep_costs_nothing(project, influxdb, command):
    if command is PLAYBOOK:
        project.environment["PYTHONUNBUFFERED"] = "1"
    tree = project.add("one")
    tree.when(WORKLOAD, "pause")
    process = project.start(program=command, stderr=subprocess.STDOUT)
    wait_for(lambda: tree.is_paused or process.poll() is not None)
    process.stdout.close()
    tree.unpause()
    wait_for(lambda: process.poll() is not None)
    assert process.returncode == 0
    assert [boot.outcome for boot in project.journal("one")] == ["ok", "ok"]
    assert (tree.is_home, tree.is_claimed) == (True, False)
    assert "<figure>" in project.sweep.report_file.read_text()
    assert influxdb.query('SELECT "ratio" FROM "geomean"')


def test_a_resume_with_failures_ends_though_nobody_reads_it(project):
    project.add("one")
    project.role("crash", "exit 3")
    project.experiment(workloads=["spin", "crash"])
    project.run(program=RUN, status=1)
    project.sweep.report_file.unlink()
    assert unread(project, "--resume", program=RUN).status == 1
    assert project.sweep.report_file.exists()


def test_a_sweep_in_an_ascii_locale_under_a_memory_limit_lacks_nothing(project, influxdb):
    project.environment |= ASCII
    project.add("küche")
    finished = project.run(program=(*LIMITED, *RUN))
    assert "k?che" in finished.stdout
    assert "<figcaption><b>küche" in project.sweep.report_file.read_text()
    assert influxdb.query('SELECT "ratio" FROM "geomean"')


@pytest.mark.parametrize(("baseline", "status"), [("default", 0), ("off", 1)])
def test_a_gate_keeps_its_status_when_nobody_reads_it(project, baseline, status):
    sweep = write_sweep(project.folder, configs=speeds(), workloads=WORKLOADS)
    gate = ("compare", sweep.path, "--baseline", baseline, "--fail-on-regression", "5")
    assert unread(project, *gate).status == status


def test_a_command_is_silent_about_a_closed_pipe_but_not_about_a_full_disk(project):
    finished = unread(project, "check", "trial.yml", streams=["stdout"])
    assert (finished.status, finished.stderr) == (0, "")
    assert unread(project, "check", "missing.yml").status == 2
    with Path("/dev/full").open("w") as full:
        finished = project.finish(project.start("check", "trial.yml", stdout=full))
    assert finished.status != 0
    assert "No space left" in finished.stderr


def test_what_the_terminal_cannot_show_is_replaced_in_text_and_kept_in_json(project):
    project.environment |= ASCII
    project.experiment(workloads=[{"command": {"name": "own", "run": "echo größe 1"}}])
    assert "echo gr??e 1" in project.run("check", "trial.yml").stdout
    assert "echo größe 1" in str(project.run("check", "trial.yml", "--format", "json").json)
