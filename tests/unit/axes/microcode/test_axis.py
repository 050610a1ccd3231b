import pytest
from support.microcode import amd_container, intel_update
from support.states import ZEN_2, booted
from support.tree_boot import SIGNATURE

from bootmatrix.analysis.compare import compare
from bootmatrix.axes.microcode.axis import microcode_problem, offer_data
from bootmatrix.axes.microcode.sources import read_source
from bootmatrix.outputs.microcode_text import offer_text
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources
from bootmatrix.targets.survey import survey
from bootmatrix.util.errors import InputError


@pytest.fixture(autouse=True)
def _files(lab):
    """The host's BIOS loads 0xe2, and its initramfs 0xf0."""
    for revision in (0xC6, 0xEA, 0xF0, 0xF4):
        (lab.folder / f"{revision:x}").write_bytes(
            intel_update(0x306C3, 0x28) + intel_update(SIGNATURE, revision)
        )
    (lab.folder / "haswell").write_bytes(intel_update(0x306C3, 0x28))
    (lab.folder / "amd").write_bytes(amd_container(0x800F12, 0x8001250))


def sweep(lab, *files, more="", rounds=1):
    configs = ", ".join(f"{file}: {{microcode: {{file: {file}}}}}" for file in files)
    lab.experiment(f"{{default: {{}}, {more}{configs}}}", rounds=rounds)
    lab.sweep()
    return lab.by_config()


def floor_boots(tree):
    return [cmdline for cmdline in tree.test_boots if "boot=floor." in cmdline]


def test_each_config_gets_its_revision_and_the_host_keeps_its_own(lab):
    tree = lab.add()
    before = tree.lasting_files()
    boots = sweep(lab, "ea", "f4", more="bios: {microcode: bios}, ")
    revisions = {name: boot.observed.microcode for name, boot in boots.items() if boot.outcome == "ok"}
    assert revisions == {"default": ["0xf0"], "bios": ["0xe2"], "ea": ["0xea"], "f4": ["0xf4"]}
    assert (boots["ea"].requested.revisions, boots["bios"].requested.revisions) == (["0xea"], ["0xe2"])
    assert (tree.is_home, tree.lasting_files()) == (True, before)
    warnings = compare(load_sources([lab.results.path])).warnings
    assert [each for each in warnings if "neither asked for" in each or "no effect" in each] == []


def test_only_a_boot_with_our_image_masks_the_service_that_loads_late(lab):
    tree = lab.add()
    boots = sweep(lab, "ea", more="bios: {microcode: bios}, ")
    cmdlines = {name: boot.observed.cmdline for name, boot in boots.items()} | {"home": tree.cmdline}
    assert [name for name, line in cmdlines.items() if "systemd.mask=microcode.service" in line.split()] == [
        "ea"
    ]


@pytest.mark.parametrize(
    "line", ["Reload completed, microcode revision: 0xf0", "load: updated on 4 primary CPUs with 4 siblings"]
)
def test_a_late_load_is_not_blamed_on_the_bios(line):
    state = booted(ZEN_2).model_copy(update={"microcode": ["0xf0"], "kernel_log": [f"microcode: {line}"]})
    assert "loaded other microcode late" in microcode_problem([0xEA], state)


def test_the_floor_costs_one_boot_for_each_bios_version(lab):
    tree = lab.add()
    sweep(lab, "ea")
    sweep(lab, "ea")
    assert len(floor_boots(tree)) == 1
    tree.board.flash("1.40")
    tree.power_cycle()
    assert sweep(lab, "c6")["c6"].outcome == "ok"
    assert len(floor_boots(tree)) == 2


def test_a_floor_in_the_kernels_log_costs_no_boot(lab):
    tree = lab.add()
    tree.answer("dmesg", "[    0.4] microcode: Updated early from: 0x000000e2\n")
    assert "below the 0xe2" in sweep(lab, "c6")["c6"].cause
    assert floor_boots(tree) == []


def test_a_floor_that_a_boot_disproves_is_learnt_again(lab):
    tree = lab.add()
    sweep(lab, "ea")
    tree.set(floor=0xE6)
    sweep(lab, more="bios: {microcode: bios}", rounds=2)
    assert [outcome for config, outcome in lab.outcomes() if config == "bios"] == ["rejected", "ok"]


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("c6", "has microcode 0xc6 for this CPU, below the 0xe2 that BIOS 1.80 loads"),
        ("haswell", "nothing for this CPU, 06-5e-03"),
    ],
)
def test_preflight_says_what_cannot_be_had_and_spends_no_boot_on_it(lab, file, words):
    tree = lab.add()
    boots = sweep(lab, file)
    assert (boots["default"].outcome, boots[file].outcome) == ("ok", "skipped")
    assert any(words in line and "will be skipped" in line for line in lab.said)
    assert words in sweep_gaps(lab.results)[0]
    assert len(tree.test_boots) - len(floor_boots(tree)) == 1


def test_a_host_that_cannot_have_the_baseline_is_refused(lab):
    tree = lab.add()
    before = tree.lasting_files()
    lab.experiment("{old: {microcode: {file: c6}}, default: {}}")
    lab.sweep()
    assert "the config 'old' cannot be had" in lab.results.read_host("one").problem
    assert (lab.journal(), tree.is_home, tree.is_claimed, tree.lasting_files()) == ([], True, False, before)


def test_two_configs_with_one_revision_are_told_before_and_after(lab):
    lab.add()
    sweep(lab, "f0", "f4")
    assert [line for line in lab.said if "same microcode" in line] == [
        "the configs 'default' and 'f0' come to the same microcode, 0xf0"
    ]
    assert compare(load_sources([lab.results.path])).hosts[0].no_effect == ("f0",)


def test_another_vendors_microcode_is_no_failure(lab):
    lab.add("unknown")
    lab.add("grouped")
    lab.groups["intel"] = ["grouped"]
    lab.experiment("{default: {}, amd: {microcode: {file: amd}}}")
    [skip] = lab.propose().plan.hosts["grouped"].skipped
    assert (skip.name, skip.reason) == ("amd", "only for AMD CPUs, as its microcode is")
    lab.sweep()
    assert lab.by_config("unknown")["amd"].cause == skip.reason
    assert sweep_gaps(lab.results) == []


@pytest.mark.parametrize(
    ("stuck", "seen"), [([0, 1], "the CPUs have 0xe2"), ([1], "the CPUs differ: 0xe2 and 0xf4")]
)
def test_microcode_that_is_not_loaded_on_every_cpu_rejects_the_boot(lab, stuck, seen):
    lab.add().set(stuck_cpus=stuck)
    boot = sweep(lab, "f4")["f4"]
    assert (boot.outcome, boot.workloads) == ("rejected", {})
    assert f"Microcode 0xf4 was wanted, and {seen}." in boot.cause


def test_microcode_that_hangs_the_host_is_undone_by_a_reset(lab):
    tree = lab.add(power=True)
    boots = sweep(lab, more="hangs: {microcode: {file: f4}, cmdline: fault=hang}")
    assert (boots["hangs"].outcome, boots["hangs"].recovery, boots["default"].outcome) == (
        "failed",
        "command",
        "ok",
    )
    assert survey(lab.host()).state.microcode == ["0xf0"]
    assert tree.is_home


def test_a_hosts_own_switch_does_not_keep_the_microcode_out(lab):
    tree = lab.add()
    tree.set(arguments="root=/dev/sda2 dis_ucode_ldr")
    tree.power_cycle()
    boots = sweep(lab, "f4")
    assert (boots["default"].observed.microcode, boots["f4"].observed.microcode) == (["0xe2"], ["0xf4"])


def test_a_full_boot_partition_costs_only_that_config(lab):
    lab.add(ignore=["boot_space"]).answer("df", "heading\n/dev/sda2 900000 899500 500 99% /\n")
    assert "has 500 KiB free" in sweep(lab, "f4")["f4"].cause


def test_a_resume_refuses_a_file_that_has_changed(lab):
    lab.add()
    sweep(lab, "f4")
    (lab.folder / "f4").write_bytes(intel_update(SIGNATURE, 0xF6))
    with pytest.raises(InputError, match=r"configs\.f4\.microcode\.file\.sha256"):
        lab.propose(resume=True)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("f4", "would get 0xf4 (CPU 06-5e-03, now 0xf0; its BIOS loads 0xe2)"),
        ("c6", "cannot go down to 0xc6"),
        ("haswell", "gets nothing, since no update is for its CPU"),
        ("amd", "gets nothing, since its CPU is Intel's"),
    ],
)
def test_what_a_host_would_get(lab, file, text):
    lab.add().answer("dmesg", "microcode: updated early: 0xe2 -> 0xf0, date = 2021-11-12\n")
    host = lab.host()
    assert offer_text(offer_data(host, survey(host).state, read_source(lab.folder / file))).startswith(text)


def test_the_cpus_platform_decides_between_updates(lab):
    lab.add().write({"sys/devices/system/cpu/cpu0/microcode/processor_flags": "0x2\n"})
    (lab.folder / "two").write_bytes(intel_update(SIGNATURE, 0xF4, 0x2) + intel_update(SIGNATURE, 0xF8, 0x10))
    boot = sweep(lab, "two")["two"]
    assert (boot.outcome, boot.observed.microcode) == ("ok", ["0xf4"])


def test_an_amd_patch_that_the_bios_would_fault_on_is_never_loaded(lab):
    tree = lab.add()
    tree.set(cpu=["AuthenticAMD", 25, 1, 1], floor=0xA0011D1)
    tree.power_cycle()
    older, newer = (amd_container(0xA00F11, revision) for revision in (0xA0011D5, 0xA0011DE))
    (lab.folder / "both").write_bytes(older + newer)
    (lab.folder / "newer").write_bytes(newer)
    boots = sweep(lab, "both", "newer")
    assert boots["both"].requested.revisions == ["0xa0011d5"]
    assert (
        "needs a BIOS that loads microcode 0xa0011db or later, and BIOS 1.80 loads 0xa0011d1"
        in boots["newer"].cause
    )
    host = lab.host()
    assert (
        offer_data(host, survey(host).state, read_source(lab.folder / "newer"))["verdict"]
        == "needs_newer_bios"
    )
