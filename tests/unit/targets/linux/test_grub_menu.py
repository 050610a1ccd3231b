import pytest
from support.tree_layouts import ARGUMENTS, KERNEL, LAYOUTS, menu_entry

from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.detect import inspect_loader
from bootmatrix.targets.linux.boot_methods.grub_menu import running_entry

STATE = ObservedState(cmdline=f"BOOT_IMAGE=/boot/{KERNEL} {ARGUMENTS}")
MENU = LAYOUTS["debian"].files["boot/grub/grub.cfg"]
SOUND = {
    "grub_folder": "/boot/grub",
    "grub_tools": "grub",
    "grub_cfg": MENU,
    "grubenv": "",
    "grubenv_fs": "ext2",
    "writable /boot/grub": "yes",
    "kernel_files": KERNEL,
}


def test_the_clone_leaves_no_trace_in_grubenv_and_keeps_early_microcode():
    entry = running_entry(LAYOUTS["ubuntu"].files["boot/grub/grub.cfg"], STATE)
    assert entry.preparation[:2] == ["load_video", "insmod gzio"]
    assert entry.kernel == f"linux /boot/{KERNEL}"
    assert entry.initrd.split()[1] == "/boot/microcode.cpio"


def test_a_recovery_entry_is_never_cloned():
    assert running_entry(menu_entry("R", f"/boot/{KERNEL}", "/i", f"{ARGUMENTS} single"), STATE) is None


def test_another_systems_kernel_of_the_same_name_is_passed_over():
    other = menu_entry("Other", f"/boot/{KERNEL}", "/other", "root=/dev/sdb1 ro", disk="2222")
    assert "2222" not in str(running_entry(other + MENU + other, STATE))


@pytest.mark.parametrize(
    ("facts", "check", "words"),
    [
        ({"writable /boot/grub": ""}, "boot_space", "read-only"),
        ({"grub_tools": ""}, "loader", "Install GRUB's tools"),
        ({"grubenv_fs": ""}, "grubenv", "grub-probe cannot tell"),
        ({"grubenv_fs": "zfs"}, "grubenv", "on zfs"),
        ({"grubenv_abstraction": "diskfilter\nmdraid1x"}, "grubenv", "on RAID"),
        ({"grub_cfg": MENU.replace("  load_env", "# load_env")}, "one_shot", "ignores next_entry"),
        ({"grub_cfg": MENU.replace("custom.cfg", "x")}, "one_shot", "does not read custom.cfg"),
        ({"custom_cfg": "set default=2"}, "one_shot", "overrides next_entry"),
        ({"kernel_files": ""}, "entry", "not installed"),
        ({"suse_loader": '"grub2-bls"'}, "loader", "LOADER_TYPE is grub2-bls"),
        ({"efi StubInfo": "systemd-stub 257"}, "loader", "unified kernel image"),
    ],
)
def test_each_fault_of_grub_is_found_alone(facts, check, words):
    assert inspect_loader(Sections(SOUND), STATE).findings == []
    [finding] = inspect_loader(Sections(SOUND | facts), STATE).findings
    assert finding.check == check
    assert words in str(finding)


@pytest.mark.parametrize(
    ("cmdline", "title"),
    [
        (f"{STATE.cmdline} ostree=/ostree/boot.1/a", "ostree"),
        (f"{STATE.cmdline} BOOTIF=01-aa", "the network"),
        (ARGUMENTS, "an unknown loader"),
    ],
)
def test_grub_files_that_did_not_start_the_host_are_not_used(cmdline, title):
    inspection = inspect_loader(Sections(SOUND), ObservedState(cmdline=cmdline))
    assert (inspection.title, inspection.method) == (title, None)
    assert "does not drive" in str(inspection.findings[0])
