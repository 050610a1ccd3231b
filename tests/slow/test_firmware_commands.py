"""The real commands and playbooks, on simulated hosts."""

import json
import os
import signal

from support.boards import bios_images
from support.microcode import intel_update
from support.tree_boot import SIGNATURE
from support.tree_project import project, wait_for

__all__ = ["project"]


def test_a_change_by_hand_holds_up_only_its_host(project):
    slow, _ = project.add("slow"), project.add("other")
    project.experiment(
        configs={"default": {}, "quiet": {"bios": {"attributes": {"Fan": "Off"}}, "only": "slow"}}
    )
    assert "no sweep waits" in project.run("continue", "slow", status=2).stderr
    process = project.start("run", "trial.yml")
    for step in ("Set Fan to Off", "Set Fan back"):
        wait_for(lambda step=step: process.poll() is not None or step in project.run("continue").stdout)
        wait_for(lambda: project.journal("other") and not project.sweep.read_host("other").away)
        project.run("continue", "slow")
    finished = project.finish(process)
    assert finished.status == 0, finished.stderr
    assert "slow:   2. Let the host boot, and run: bootmatrix continue slow" in finished.stderr
    assert (slow.is_home, slow.is_claimed) == (True, False)


def test_ctrl_c_lets_a_flash_finish_and_then_restores(project):
    tree = project.add("one")
    commands, gate, begun = tree.board.commands, project.base / "gate", project.base / "begun"
    commands["flash"] = (
        f"touch {begun}; until [ -e {gate} ]; do echo writing; sleep 0.1; done; {commands['flash']}"
    )
    bios = {"commands": commands, "allow_flash": True, "images": bios_images(project.base, "1.40", "1.80")}
    project.list("one", **project.groups["lab"]["hosts"]["one"], bootmatrix_bios=bios)
    project.experiment(configs={"old": {"bios": {"version": "1.40"}}})
    process = project.start("run", "trial.yml")
    try:
        wait_for(lambda: process.poll() is not None or (begun.exists() and "pid" in _marks(project)))
        scripts = tree["scripts"]
        os.killpg(process.pid, signal.SIGINT)
        wait_for(lambda: process.poll() is not None or tree["scripts"] > scripts)
        assert tree["boots"] == []
    finally:
        gate.touch()
    assert project.finish(process).status == 130
    assert (tree.board.flashes, tree.board.is_as_it_was, tree.is_claimed) == (["1.40", "1.80"], True, False)


def _marks(project):
    return "".join(file.read_text() for file in project.base.glob("cache/flashes/*.json"))


def test_microcode_lists_a_source_and_what_each_host_would_get(project):
    tree = project.add("one")
    (project.folder / "ucode").write_bytes(intel_update(SIGNATURE, 0xF4))
    (project.folder / "cut").write_bytes(intel_update(SIGNATURE, 0xF4)[:900])
    assert "06-5e-03" in project.run("microcode", "ucode").stdout
    assert "/cut: " in project.run("microcode", "cut", status=2).stderr
    assert "needs a version" in project.run("microcode", "intel-microcode", status=2).stderr
    assert project.is_untouched()
    listed = json.loads(project.run("microcode", "ucode", "-i", "../hosts.yml", "--format", "json").stdout)
    assert (
        [update["revision"] for update in listed["updates"]]
        == listed["hosts"]["one"]["revisions"]
        == ["0xf4"]
    )
    assert (listed["hosts"]["one"]["verdict"], tree["boots"]) == ("loadable", [])


def test_a_host_that_is_lost_while_it_is_only_read_needs_no_restore(project):
    project.add("one").when("# bootmatrix floors_read", "drop")
    (project.folder / "ucode").write_bytes(intel_update(SIGNATURE, 0xF4))
    finished = project.run("microcode", "ucode", "-i", "../hosts.yml")
    assert "cannot reach it: Connection reset by peer. Try: ansible one -m raw -a true" in finished.stdout
    assert "restore" not in finished.stdout + finished.stderr
