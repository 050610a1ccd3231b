"""`bootmatrix rehearse`, through the real command, on simulated hosts."""

import json
import os
import pty
import signal
import termios
import time

import pytest
from support.tree_drills import DrilledHost
from support.tree_project import project, wait_for

__all__ = ["project"]


def add(project, name="one", **faults):
    tree = project.add(name, ansible_connection="drilled_tree")
    return DrilledHost(tree.folder).set_rungs(**{"watchdog": ""} | faults)


def test_with_no_terminal_and_no_yes_nothing_is_changed(project):
    tree = add(project)
    before = tree.lasting_files()
    finished = project.run("rehearse", "one", status=2)
    assert "RISK" in finished.stderr
    assert "nothing was changed. Give --yes" in finished.stderr
    assert (tree["boots"], tree.lasting_files(), (tree.root / "var/lib/bootmatrix").exists()) == (
        [],
        before,
        False,
    )


@pytest.mark.parametrize(("answer", "status", "boots"), [(b"\r", 1, 0), (b"yes\r", 0, 5)])
def test_the_question_comes_after_the_risks_and_its_answer_counts(project, answer, status, boots):
    tree = add(project)
    ours, theirs = pty.openpty()
    process = project.start(
        "rehearse", "one", stdin=theirs, stderr=theirs, preexec_fn=lambda: os.close(os.open(os.ttyname(0), 2))
    )
    os.close(theirs)
    shown = b""
    while b"Type yes" not in shown:
        shown += os.read(ours, 4096)
    assert b"stays down" in b" ".join(shown.split())
    # Ansible discards what is typed before it has put the terminal in raw mode.
    wait_for(lambda: not termios.tcgetattr(ours)[3] & termios.ICANON)
    time.sleep(0.5)
    os.write(ours, answer)
    finished = project.finish(process)
    os.close(ours)
    assert (finished.status, len(tree["boots"]), tree.is_claimed) == (status, boots, False)
    assert finished.stdout.startswith("one: every step worked, and it is home and released") == (status == 0)


def test_json_tells_of_each_host_and_a_failed_rung_fails_the_command(project):
    tree, off = add(project, broken=["sysctl"]), add(project, "off")
    off.set(down="No route to host")
    hosts = json.loads(project.run("rehearse", "lab", "--yes", "--format", "json", status=1).stdout)["hosts"]
    assert [(step["name"], step["outcome"]) for step in hosts["one"]["steps"]] == [
        ("one_shot", "worked"),
        ("dead_man", "worked"),
        ("self_reset", "failed"),
    ]
    assert [(each["ok"], each["home"]) for each in hosts.values()] == [(False, True), (False, None)]
    assert "cannot reach it" in hosts["off"]["problem"]
    assert (tree.is_home, tree.is_claimed) == (True, False)


def test_ctrl_c_leaves_the_host_home_and_released(project):
    tree, other = add(project), project.add("other")
    before = tree.lasting_files()
    tree.when("# bootmatrix drill_panic", "pause")
    process = project.start("rehearse", "one", "--yes")
    wait_for(lambda: tree.is_paused or process.poll() is not None)
    os.killpg(process.pid, signal.SIGINT)
    finished = project.finish(process)
    assert (finished.status, "one: rebooted into its default entry" in finished.stderr) == (130, True)
    assert (tree.is_home, tree.is_claimed, tree.lasting_files(), other["scripts"]) == (True, False, before, 0)
