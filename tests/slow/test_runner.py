"""The playbook under the real ansible-runner, on simulated hosts."""

import os
import re
import signal

import psutil
import pytest
from support.runner import BIN, PLAYBOOK, RUNNER, Job
from support.tree_host import WORKLOAD
from support.tree_project import ANSIBLE_PLAYBOOK, MEASURE, TESTS, project, wait_for

from bootmatrix.sweep.interruption import LOG

__all__ = ["project"]

ONE_CONFIG = {"default": {}}


def job_for(project, environment=None, **variables):
    return Job.create(
        project.base / "job", project.folder, {"experiment": "trial.yml"} | variables, environment
    )


@pytest.mark.parametrize("setting", [None, "ANSIBLE_STDOUT_CALLBACK", "ORIGINAL_STDOUT_CALLBACK"])
def test_progress_and_the_lack_of_forks_are_in_the_events(project, setting):
    trees = [project.add("one"), project.add("two")]
    job = job_for(project, {setting: "bootmatrix.lab.progress"} if setting else {})
    project.run(*job.arguments("--forks", 1), program=RUNNER)
    statuses = [each["status"].partition(",")[0] for each in job.progress("one")]
    assert statuses == ["installing workloads", "boot 1/2", "boot 2/2", "going home", "home"]
    assert job.output.count("two: boot 2/2, ") == 1
    assert "Only 1 of 2 hosts can work at once. Raise --forks, or Forks in AWX" in job.output
    assert job.output.count("WARNING") == 1
    assert "Report: " in job.output
    assert ("TASK [" in job.output, "\x1b[J" in job.output) == (not setting, False)
    assert [(tree.is_home, len(tree.test_boots)) for tree in trees] == [(True, 2)] * 2


def test_a_task_that_never_reached_the_host_fails_the_workload_and_the_job(project):
    project.add("one").when("prepare-the-disk", "drop")
    project.role("prepared", main=f"- ansible.builtin.raw: ': prepare-the-disk'\n{MEASURE}")
    project.experiment(configs=ONE_CONFIG, workloads=["prepared"])
    job = job_for(project, {"ANSIBLE_CALLBACKS_ENABLED": "bootmatrix.lab.guard"})
    project.run(*job.arguments(), program=RUNNER, status=2)
    [boot] = project.journal("one")
    assert (boot.workloads["prepared"].samples, job.status) == ({}, "failed")
    assert "did not reach the host" in boot.workloads["prepared"].cause
    assert job.output.count("one: going home") == 1


def test_a_cancelled_job_sends_the_hosts_home_and_can_be_resumed(project):
    tree = project.add("one")
    tree.when(WORKLOAD, "pause", after=1)
    before = tree.lasting_files()
    job = job_for(project, sweep_id="night")
    process = project.start(*job.arguments(), program=RUNNER)
    wait_for(lambda: tree.is_paused or process.poll() is not None)
    family = psutil.Process(process.pid).children(recursive=True)
    try:
        # ansible-runner answers this by killing the playbook's process group.
        os.kill(process.pid, signal.SIGTERM)
        project.finish(process)
        assert job.status == "canceled"
        wait_for(lambda: not project.sweep.runs())
        assert (tree.is_home, tree.is_claimed, tree.lasting_files()) == (True, False, before)
        assert (len(project.journal("one")), project.sweep.read_host("one").away) == (1, False)
        assert "-e resume=true -e sweep_id=night" in (project.sweep.path / LOG).read_text()
    finally:
        tree.unpause()
        for each in psutil.wait_procs(family, timeout=10)[1]:
            each.kill()
    project.run("run", "trial.yml", "--resume", "--sweep-id", "night")
    assert [(boot.number, boot.outcome) for boot in project.journal("one")] == [(1, "ok"), (2, "ok")]


def test_the_example_of_the_manual_runs(project):
    project.add("one", group="rack1")
    project.list("one")
    project.experiment(configs=ONE_CONFIG, name="first")
    (project.folder / "experiments").mkdir()
    (project.folder / "trial.yml").rename(project.folder / "experiments/first.yml")
    (project.folder / "inventory").mkdir()
    (project.base / "hosts.yml").rename(project.folder / "inventory/hosts.yml")
    (project.folder / "matrix.yml").write_text(PLAYBOOK)
    project.environment["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    [example] = re.findall(r"```sh\n(mkdir.*?)```", (TESTS.parent / "docs/guides/awx.md").read_text(), re.S)
    output = project.run("-ec", example, program=["sh"]).stdout
    assert ("one: boot 1/1" in output, "TASK [" in output) == (True, False)
    assert (project.sweep.path.name, project.journal("one")[0].outcome) == ("june", "ok")


def test_the_quiet_output_of_the_command_keeps_the_warnings(project):
    project.add("one")
    project.add("two")
    project.experiment(configs=ONE_CONFIG)
    assert "Only 1 of 2 hosts can work at once" in project.run("run", "trial.yml", "--", "--forks=1").stderr
    project.experiment(hosts="three")
    assert "matches 'three'" in project.run("run", "trial.yml", "--sweep-id", "night", status=2).stderr


def test_the_warning_about_the_guard_comes_only_without_it(project):
    project.add("one")
    project.experiment(configs=ONE_CONFIG)
    (project.folder / "copy.yml").write_text((TESTS.parent / "playbooks/matrix.yml").read_text())

    def warnings(playbook):
        return project.run(playbook, "-e", "experiment=trial.yml", program=ANSIBLE_PLAYBOOK).stderr

    assert "callbacks_enabled" in warnings("copy.yml")
    assert "WARNING" not in warnings("bootmatrix.lab.matrix")
    project.environment["ANSIBLE_CALLBACKS_ENABLED"] = "bootmatrix.lab.guard"
    assert "WARNING" not in warnings("copy.yml")
