import os
import subprocess

import pytest
from support.tree_drills import FREEZER, STALLED, DrilledHost
from support.tree_layouts import ARGUMENTS
from support.tree_project import wait_for

from bootmatrix.axes.config import Config
from bootmatrix.host.claims import ClaimError
from bootmatrix.outputs.rehearsal_text import plan_text, rehearsal_text
from bootmatrix.sweep import rehearsal, rungs
from bootmatrix.sweep.holding import end_interrupted, hold
from bootmatrix.sweep.rehearsal import plan_rehearsal, rehearse
from bootmatrix.targets.linux.shell import script
from bootmatrix.util.errors import BootmatrixError


@pytest.fixture
def add(lab, monkeypatch):
    monkeypatch.setattr(rungs, "time", lab.clock)
    monkeypatch.setattr(rungs, "reset_power", lambda *_: lab.trees["one"].reset())
    # Each look at the host is a process, so the clock takes long strides.
    lab.clock.on_sleep = lambda: setattr(lab.clock, "now", lab.clock.now + 4)
    monkeypatch.setattr(rungs, "_TIMER_SECONDS", 20)
    monkeypatch.setattr(rungs, "_POWER_SECONDS", 5)

    def add(power=False, arguments=ARGUMENTS, settings=None, **faults):
        tree = DrilledHost.create(lab.folder / "one", arguments=arguments).set_rungs(**faults)
        tree.clock = lab.clock
        return lab.add(tree=tree, power=power, **{"reboot_timeout": 20} | (settings or {}))

    return add


def run(lab, *, ends_home=True):
    tree = lab.trees["one"]
    before = tree.lasting_files()
    done = rehearse(lab.host(), lab.owner, "rehearsal", plan_rehearsal(lab.host()))
    assert (done.home, tree.is_home, tree.is_claimed) == (ends_home, ends_home, not ends_home)
    if ends_home:
        assert (tree.lasting_files(), (tree.root / STALLED).exists()) == (before, False)
    return done, {step.name: f"{step.outcome}: {step.detail}" for step in done.steps}


def test_every_rung_is_tried_in_a_boot_of_its_own_with_the_panic_last(lab, add):
    tree = add(power=True, arguments=f"{ARGUMENTS} crashkernel=256M")
    done, steps = run(lab)
    assert done.ok, steps
    assert list(steps) == ["one_shot", "dead_man", "power", "watchdog", "self_reset"]
    assert (tree.faults, tree["resets"], len(tree["boots"])) == (["stall", "stall", "panic"], 1, 9)
    assert ["watchdog_sec=0" in boot for boot in tree.test_boots] == [False, False, True, False, True]
    assert ["crashkernel" in boot for boot in tree.test_boots] == [True, False, False, False, False]
    assert steps["watchdog"] == "worked: set to 180 s, it reset the stalled host after 135 s"


@pytest.mark.parametrize(("broken", "outcome"), [([], "worked"), (["self_reset"], "unproven")])
def test_a_panic_that_the_watchdog_ends_is_not_called_a_self_reset(lab, add, broken, outcome):
    add(broken=broken)
    done, steps = run(lab)
    assert (steps["self_reset"].partition(":")[0], done.ok) == (outcome, not broken)


def test_a_panic_that_power_control_ends_is_a_failure_with_the_host_home(lab, add):
    tree = add(power=True, watchdog="", broken=["self_reset", "dead_man"])
    _, steps = run(lab)
    assert steps["dead_man"] == "failed: the host was still in the same boot after 20 s"
    assert steps["self_reset"].startswith("failed: the host did not come back")
    assert tree["resets"] == 2


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ({"broken": ["watchdog"]}, "still in the same boot"),
        ({"broken": ["arming"]}, "did not arm it"),
        ({"watchdog": "Software Watchdog"}, "softdog"),
    ],
)
def test_there_is_no_panic_when_the_promised_rescuers_have_failed(lab, add, monkeypatch, faults, cause):
    tree = add(power=True, settings={"watchdog_seconds": 2}, **faults)
    monkeypatch.setattr(rungs, "reset_power", lambda *_: None)
    _, steps = run(lab)
    assert steps["power"].startswith("failed: the host was still in the same boot")
    assert steps["watchdog"].startswith("failed")
    assert cause in steps["watchdog"]
    assert (steps["self_reset"].partition(":")[0], "panic" in tree.faults) == ("skipped", False)


def test_power_control_that_only_asks_for_a_shutdown_has_not_worked(lab, add, monkeypatch):
    tree = add(power=True, watchdog="")
    monkeypatch.setattr(rungs, "reset_power", lambda *_: ((tree.root / STALLED).unlink(), tree.reset()))
    assert run(lab)[1]["power"].startswith("failed: the host restarted only once it ran again")


def test_a_restart_from_another_cause_is_not_put_down_to_the_timer(lab, add):
    tree = add(watchdog="", broken=["mark", "sysctl"])
    _, steps = run(lab)
    assert steps["dead_man"].startswith("unproven: the host restarted, but the timer left no mark")
    assert (steps["self_reset"][:34], tree.faults) == ("failed: the host sets kernel.panic", [])


def test_the_one_way_to_be_stranded_is_told_beforehand_and_reported(lab, add):
    add(watchdog="", broken=["self_reset"])
    assert "it stays down until someone" in " ".join(plan_text("one", plan_rehearsal(lab.host())).split())
    assert "stays down" not in " ".join(plan_text("one", ["watchdog", "self_reset"]).split())
    done, steps = run(lab, ends_home=False)
    assert steps["self_reset"] == "failed: the host did not come back"
    assert "NOT HOME" in rehearsal_text(done)
    assert done.problem.endswith("bootmatrix restore --limit one")


def test_no_fault_follows_a_test_boot_that_failed(lab, add):
    tree = add(power=True)
    tree.set(dropped_argument="rd.shell=0")
    done, _ = run(lab)
    assert [step.outcome for step in done.steps] == ["failed", *["skipped"] * 4]
    assert (tree.faults, tree["resets"]) == ([], 0)


def test_a_host_that_is_held_or_has_changed_is_left_alone(lab, add):
    tree = add()
    with pytest.raises(BootmatrixError, match="changed since you were asked"):
        rehearse(lab.host(), lab.owner, "rehearsal", ["dead_man", "power", "self_reset"])
    hold(lab.host(), lab.owner, "rehearsal", Config())
    with pytest.raises(ClaimError, match="holds it"):
        plan_rehearsal(lab.host())
    assert end_interrupted(lab.host(), lab.owner, "rehearsal").startswith("left as it is")
    assert len(tree["boots"]) == 1


@pytest.mark.parametrize("seconds", [2, 600], ids=["by itself", "for a new claim"])
def test_the_real_stall_notes_its_length_and_ends(add, seconds):
    tree = add()
    tree.write({"var/lib/bootmatrix/claim": "ours\n", "proc/sys/kernel/panic": "30\n"})
    text = script("drill_guards", watchdog_wait=0) + script("drill_stall", seconds=seconds)
    environment = {"PATH": str(tree.folder / "bin"), "BOOTMATRIX_ROOT": os.fspath(tree.root)}
    subprocess.run(["/bin/sh", "-c", text], env=environment, capture_output=True, check=True, timeout=60)
    assert (tree.root / FREEZER).read_text() == "1\n"
    if seconds > 2:
        wait_for(lambda: int((tree.root / STALLED).read_text().split()[-1]) > 0)
        tree.write({"var/lib/bootmatrix/claim": "another\n"})
    wait_for(lambda: (tree.root / FREEZER).read_text() == "0\n")
    assert not (tree.root / STALLED).exists()


def test_no_rung_is_tried_under_someones_work(lab, add, monkeypatch):
    tree = add(power=True)
    prove = rehearsal.boot_and_prove

    def and_start_work(trial, config):
        prove(trial, config)
        if len(tree.test_boots) == 3:
            tree.start_process(70, "tmux: server")

    monkeypatch.setattr(rehearsal, "boot_and_prove", and_start_work)
    done, steps = run(lab, ends_home=False)
    assert (tree["resets"], steps["power"]) == (0, "unproven: the rehearsal ended in this step")
    assert "left held and not home" in " ".join(rehearsal_text(done).split())
