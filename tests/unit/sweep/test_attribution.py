"""Sweeps whose configs are worked out for each host."""

import pytest
from support.kernels import kernel_files, write_deb
from support.tree_host import TreeHost
from support.tree_layouts import ARGUMENTS

from bootmatrix.axes.config import Config
from bootmatrix.experiment.attribution import SHARES
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.sweep import preparation
from bootmatrix.sweep.holding import hold
from bootmatrix.sweep.start import finish
from bootmatrix.util.errors import BootmatrixError, InputError

ATTRIBUTE = "attribute: true"
MELTDOWN = "sys/devices/system/cpu/vulnerabilities/meltdown"


def add(lab, name="one", own=""):
    tree = TreeHost.create(lab.folder / "hosts" / name, arguments=f"{ARGUMENTS} {own}".strip())
    tree.set(obeys_all_switches=True)
    tree.power_cycle()
    return lab.add(name, tree=tree)


def test_each_generated_config_boots_and_is_on_record_with_its_share(lab):
    tree = add(lab, own="mitigations=off")
    before = tree.lasting_files()
    lab.experiment("{}", more=ATTRIBUTE)
    lab.sweep()
    manifest, boots = lab.results.read_manifest(), lab.by_config()
    assert sweep_gaps(lab.results) == []
    assert [boot.config for boot in manifest.plan.hosts["one"].boots] == list(boots)
    assert sorted(manifest.configs) == sorted(boots)
    assert manifest.configs[:3] == ["default", "off", "meltdown-off"]
    shares = {name: config["share"] for name, config in manifest.experiment["configs"].items()}
    assert (shares["default"], shares["off"]["kind"]) == (None, "total")
    assert shares["meltdown-off"] == {"kind": "part", "factor": "meltdown", "vulnerabilities": ["meltdown"]}
    assert (shares["spectre_v2-retpoline"]["kind"], boots["off"].requested.cmdline) == (
        "alternative",
        "mitigations=off",
    )
    assert boots["buffer_clearing-off"].requested.cmdline == "mds=off mmio_stale_data=off"
    assert (tree.is_home, tree.lasting_files()) == (True, before)


def test_a_resume_keeps_what_was_generated_and_generates_for_a_host_that_was_not_reached(lab):
    one, two = add(lab), add(lab, "two")
    two.set(down="No route to host")
    lab.experiment("{}", more=ATTRIBUTE)
    first, second = lab.start()
    lab.prepare(first)
    lab.boot(first)
    preparation.send_home(first, lab.host())
    lab.take_through(second)
    finish(lab.results, lab.started.work)
    begun = lab.results.read_manifest().plan.hosts
    assert "meltdown-off" in begun["one"].resolved
    assert "two: 2 of 2 boots are missing: not ready: cannot reach it" in sweep_gaps(lab.results)[-1]

    two.set(down="")
    for tree in (one, two):
        tree.write({MELTDOWN: "Not affected\n", "proc/cpuinfo": "flags\t: fpu\n"})
    first, second = lab.start(resume=True)
    for assignment in (first, second):
        lab.prepare(assignment)
    plans = lab.results.read_manifest().plan.hosts
    assert (plans["one"], first.pending[0]) == (begun["one"], 2)
    assert first.configs["meltdown-off"].cmdline == "pti=off"
    assert plans["two"].resolved.keys() == plans["one"].resolved.keys() - {"meltdown-off"}
    assert len(second.pending) == len(plans["two"].boots) == len(plans["one"].boots) - 1

    lab.experiment()
    with pytest.raises(InputError, match="attribute: true"):
        lab.propose(resume=True)


def test_a_host_with_nothing_to_switch_boots_only_the_default(lab):
    for file in (add(lab).root / MELTDOWN).parent.iterdir():
        file.write_text("Not affected\n")
    (lab.trees["one"].root / "proc/cpuinfo").write_text("flags\t: fpu\n")
    lab.experiment("{}", more=ATTRIBUTE)
    [assignment] = lab.start()
    lab.prepare(assignment)
    assert [boot.config for boot in assignment.plan.boots] == ["default"]
    assert "there is no cost to split" in lab.said[-1]


def test_a_boot_records_what_its_preset_came_to(lab):
    add(lab)
    lab.experiment("{plain: {preset: default}, desk: {preset: single-user, cmdline: quiet}}")
    lab.sweep()
    assert {name: (boot.outcome, boot.requested.cmdline) for name, boot in lab.by_config().items()} == {
        "plain": ("ok", ""),
        "desk": ("ok", "spectre_v2_user=off spec_store_bypass_disable=off vmscape=off quiet"),
    }


def test_a_preset_and_a_generated_config_can_be_held(lab):
    tree = add(lab)
    hold(lab.host(), lab.owner, "off", Config(preset="off"))
    assert " mitigations=off " in tree.cmdline
    hold(lab.host(), lab.owner, "meltdown-off", Config(share=SHARES["meltdown-off"]))
    assert " pti=off " in tree.cmdline
    with pytest.raises(BootmatrixError, match=r"has no config 'tsa-off'\. It has: meltdown-off, "):
        hold(lab.host(), lab.owner, "tsa-off", Config(share=SHARES["tsa-off"]))
    assert (tree.is_home, tree.is_claimed) == (True, False)


def test_a_preset_is_resolved_for_a_supplied_kernel(lab):
    add(lab)
    write_deb(lab.folder / "new.deb", kernel_files("7.0.1"))
    lab.experiment("{own: {preset: hypervisor}, new: {preset: hypervisor, kernel: {file: new.deb}}}")
    [assignment] = lab.start()
    lab.prepare(assignment)
    assert "pti=off" in assignment.configs["own"].arguments
    assert assignment.configs["new"].cmdline == "mitigations=auto,nosmt,no_user_kernel,no_user_user"
