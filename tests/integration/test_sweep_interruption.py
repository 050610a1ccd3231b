"""Signals to a sweep that is in the workload of its second boot."""

import os
import signal

import psutil
import pytest
from support.jobs import has_ended
from support.tree_host import WORKLOAD
from support.tree_project import ANSIBLE_PLAYBOOK, BOOTMATRIX, MEASURE, TESTS, project, wait_for

from bootmatrix.results.folder import SweepFolder

__all__ = ["project"]

RUN = (*BOOTMATRIX, "run", "trial.yml", "--sweep-id", "night")
PLAYBOOK = (*ANSIBLE_PLAYBOOK, str(TESTS.parent / "matrix.yml"), "-e", "experiment=trial.yml sweep_id=night")


def start_and_pause(project, command=RUN):
    tree = project.add("one")
    tree.when(WORKLOAD, "pause", after=1)
    before = tree.lasting_files()
    process = project.start(program=command)
    wait_for(lambda: tree.is_paused or process.poll() is not None)
    return tree, before, process


@pytest.mark.parametrize(
    ("command", "send", "number", "status", "advice"),
    [
        (RUN, os.killpg, signal.SIGINT, 130, "--resume --sweep-id night"),
        (RUN, os.kill, signal.SIGTERM, 130, "--resume --sweep-id night"),
        (PLAYBOOK, os.killpg, signal.SIGINT, 99, "-e resume=true -e sweep_id=night"),
    ],
    ids=["Ctrl-C", "SIGTERM", "ansible-playbook"],
)
def test_one_signal_sends_the_hosts_home_and_says_how_to_resume(
    project, command, send, number, status, advice
):
    if command is PLAYBOOK:
        project.environment["ANSIBLE_CONFIG"] = str(TESTS.parent / "ansible.cfg")
    tree, before, process = start_and_pause(project, command)
    send(process.pid, number)
    finished = project.finish(process)
    assert finished.status == status, finished.stderr
    assert advice in finished.stderr
    assert (tree.is_home, tree.is_claimed, tree.lasting_files()) == (True, False, before)
    assert (len(project.journal("one")), project.sweep.read_host("one").away) == (1, False)
    assert list(project.sweep.path.glob(".*")) == []


def test_a_killed_sweep_is_resumed_with_no_boot_lost_or_doubled(project):
    tree, before, process = start_and_pause(project)
    assert "is still being run" in project.run("run", "trial.yml", "--resume", status=1).stderr
    assert "(sweep night, as one) has claimed it" in project.run("run", "trial.yml", status=1).stderr
    workers = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    project.run("run", "trial.yml", "--resume", "--sweep-id", "night")
    # Ansible's worker has outlived the kill, and now goes on.
    tree.unpause()
    wait_for(lambda: all(has_ended(worker.pid) for worker in workers))
    process.communicate()
    night = SweepFolder(project.folder / "results/trial/night")
    assert [(boot.number, boot.outcome) for boot in night.read_journal("one").boots] == [(1, "ok"), (2, "ok")]
    assert len(tree.test_boots) == 3
    assert (tree.is_home, tree.is_claimed, tree.lasting_files()) == (True, False, before)


def test_the_hook_after_a_sweep_runs_after_an_interruption_too(project):
    mark = project.folder / "cleaned"
    (project.folder / "clean.yml").write_text(f"- ansible.builtin.raw: ': >{mark}'\n")
    project.groups["lab"] = {"hosts": {}, "vars": {"bootmatrix_hooks": {"after_sweep": "clean.yml"}}}
    tree, _, process = start_and_pause(project)
    os.killpg(process.pid, signal.SIGINT)
    assert (project.finish(process).status, tree.is_home, mark.exists()) == (130, True, True)


def test_ctrl_c_spares_someones_work_and_the_labs_own_tasks_are_marked_as_ours(project):
    marks = project.folder / "marks"
    task = f"- {{shell: 'echo $BOOTMATRIX_OWN >>{marks}', delegate_to: localhost, become: false}}\n"
    (project.folder / "hook.yml").write_text(task)
    project.groups["lab"] = {"hosts": {}, "vars": {"bootmatrix_hooks": {"before_sweep": "hook.yml"}}}
    project.role("tasks", install=task, main=task + MEASURE)
    project.experiment(workloads=["tasks"])
    tree, before, process = start_and_pause(project)
    boot_id = tree.boot_id
    tree.start_process(70, "tmux: server")
    os.killpg(process.pid, signal.SIGINT)
    finished = project.finish(process)
    told = "left held and not home, because someone's work is running: tmux of root (pid 70)"
    assert (finished.status, tree.boot_id, marks.read_text()) == (130, boot_id, "1\n" * 4)
    assert told in finished.stderr
    assert told in project.run("status").stdout
    project.run("release", "one", "--force")
    assert (tree.is_home, tree.is_claimed, tree.lasting_files()) == (True, False, before)
