"""Maintenance timers: masked in test boots, and recorded where others fire."""

import os
import subprocess
from pathlib import Path

import pytest
from support.tree_host import TreeHost
from support.tree_layouts import ARGUMENTS

from bootmatrix.analysis.compare import compare
from bootmatrix.mitigations.differences import same_effect, unasked_differences
from bootmatrix.mitigations.linux.cmdline import TIMER_MASKS
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources
from bootmatrix.sweep import boots, measuring

GENERATOR = Path("/lib/systemd/system-generators/systemd-debug-generator")


def masks(cmdline):
    return tuple(word for word in cmdline.split() if word.startswith("systemd.mask="))


def test_the_masks_are_in_test_boots_only_and_are_no_confound(lab):
    tree = lab.add()
    lab.experiment()
    lab.sweep()
    [boot], home = lab.journal(), lab.results.read_host("one").home
    assert (boot.outcome, boot.notes) == ("ok", [])
    assert (masks(boot.observed.cmdline), masks(tree.cmdline)) == (TIMER_MASKS, ())
    assert unasked_differences(boot.observed, home) == []
    assert same_effect(boot.observed, home)
    other = home.model_copy(update={"cmdline": f"{home.cmdline} systemd.mask=tuned.service"})
    assert unasked_differences(other, home)


@pytest.mark.skipif(not GENERATOR.exists(), reason="no systemd")
def test_systemd_masks_each_of_them(tmp_path):
    environment = os.environ | {"SYSTEMD_PROC_CMDLINE": " ".join(TIMER_MASKS)}
    subprocess.run([GENERATOR, *[tmp_path] * 3], env=environment, check=True)
    masked = {path.name for path in tmp_path.iterdir() if str(path.readlink()) == "/dev/null"}
    assert masked >= {"dnf-makecache.timer", "fstrim.timer", "apt-daily.timer", "man-db.timer"}
    assert len(masked) == len(TIMER_MASKS)


def test_a_long_command_line_gets_the_masks_that_fit(lab):
    tree = lab.add(tree=TreeHost.create(lab.folder / "one", arguments=f"{ARGUMENTS} x={'y' * 1600} -- z"))
    lab.experiment()
    lab.sweep()
    assert sweep_gaps(lab.results) == []
    [cmdline] = tree.test_boots
    sent = cmdline.removeprefix(f"{tree.layout.first_word} ")
    assert 1850 < len(sent) <= 1900
    assert masks(sent) == TIMER_MASKS[: len(masks(sent))]
    assert sent.endswith(".timer -- z")


def shown(**timers):
    """As `systemctl show` prints them."""
    return "\n".join(
        f"LastTriggerUSecMonotonic={fired}\nId={name}.timer\nSubState={state}\n"
        for name, (fired, state) in timers.items()
    )


def test_timers_at_work_during_the_timed_runs_are_recorded_and_warned_of(lab):
    tree = lab.add()
    same = {"never": ("0", "waiting"), "earlier": ("9.1s", "elapsed")}
    tree.answer("timers", shown(**same, backup=("5s", "waiting"), slow=("8s", "running")))
    tree.answer("later", shown(**same, backup=("1min 5s", "waiting"), slow=("8s", "waiting")))
    answers = tree.folder / "answers"
    (tree.folder / "bin/systemctl").write_text(f'#!/bin/sh\n[ "$1" != show ] || cat {answers}/timers\n')
    tree.write({"run/systemd/private": ""})
    lab.experiment(workloads="[spin, other]")
    [assignment] = lab.start()
    lab.prepare(assignment)
    boots.begin_boot(assignment, lab.host(), 1)
    fire = f"[ ! -e warm ] || cp {answers}/later {answers}/timers; : >warm; echo speed 1"
    for name in "spin", "other":
        measuring.measure_workload(assignment, lab.host(), name, fire)
    found = boots.record_boot(assignment).workloads
    assert [each.timers for each in found.values()] == [["backup.timer", "slow.timer"], []]
    warnings = "\n".join(compare(load_sources([lab.results.path])).warnings)
    assert "default, round 1: backup.timer and slow.timer started other work during spin." in warnings
