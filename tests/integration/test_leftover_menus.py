"""Hosts with the boot files of an earlier install beside their own."""

import pytest
from support.tree_lab import lab
from support.tree_layouts import FOOTER, HEADER, LAYOUTS, RELEASE, environment_block, menu_entry

from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.targets.survey import survey

__all__ = ["lab"]

EFI = "boot/efi/EFI"
UEFI = {"sys/firmware/efi/fw_platform_size": "64\n"}
BLS_MENU = f"{HEADER}insmod blscfg\nblscfg\n{FOOTER}"
OLD_MENU = HEADER + menu_entry("Old", "/vmlinuz-3.10.0", "/initrd-3.10.0") + FOOTER
RHEL7_MENU = LAYOUTS["rhel7"].files[f"{EFI}/redhat/grub.cfg"]
DEBIAN_MENU = LAYOUTS["debian"].files["boot/grub/grub.cfg"]


def menu(folder, text):
    return {f"{folder}/grub.cfg": text, f"{folder}/grubenv": environment_block({})}


def stub(vendor, path, uuid="1111"):
    text = f"search --fs-uuid --set=dev {uuid}\nset prefix=($dev){path}\nconfigfile $prefix/grub.cfg\n"
    return UEFI | {f"{EFI}/{vendor}/grub.cfg": text}


def started_from(path):
    """The firmware's entry 0x010A as UEFI lays it out: a disk's node, a file's, and the end."""
    file = f"{path}\0".encode("utf-16-le")
    nodes = (
        b"\x04\x01\x2a\0"
        + bytes(range(200, 238))
        + bytes([4, 4, len(file) + 4, 0])
        + file
        + b"\x7f\xff\x04\0"
    )
    entry = b"\x07\0\0\0\x01\0\0\0" + bytes([len(nodes), 0]) + "Linux\0".encode("utf-16-le") + nodes
    name = "sys/firmware/efi/efivars/Boot{}-8be4df61-93ca-11d2-aa0d-00e098032b8c"
    return {name.format("Current"): b"\x06\0\0\0\x0a\x01", name.format("010A"): entry}


CONVERTED = stub("redhat", "/grub2") | menu(f"{EFI}/centos", BLS_MENU)
LEFTOVERS = {
    "a menu beside the stub": ("rhel9", CONVERTED),
    "that menu without grubenv": ("rhel9", stub("redhat", "/grub2") | {f"{EFI}/centos/grub.cfg": BLS_MENU}),
    "the firmware names the stub": ("rhel9", CONVERTED | started_from(r"\EFI\REDHAT\shimx64.efi")),
    "the firmware names the fallback": (
        "rhel9",
        CONVERTED | menu(f"{EFI}/BOOT", BLS_MENU) | started_from(r"\EFI\BOOT\BOOTX64.EFI"),
    ),
    "a copy of the menu on the partition": ("rhel7", menu(f"{EFI}/centos", RHEL7_MENU)),
    "a copy in /boot, and a stub": ("rhel7", {"boot/grub2/grub.cfg": RHEL7_MENU} | stub("centos", "/grub2")),
    "a GRUB with no stub": (
        "debian",
        UEFI | {f"{EFI}/debian/grubx64.efi": "program"} | menu(f"{EFI}/centos", DEBIAN_MENU),
    ),
    "only another system's folder": ("debian", UEFI | menu(f"{EFI}/centos", BLS_MENU)),
    "another system's menu": ("ubuntu", menu(f"{EFI}/centos", OLD_MENU)),
    "an old grub2 folder": ("debian", menu("boot/grub2", OLD_MENU)),
    "a copy in grub2": ("debian", menu("boot/grub2", DEBIAN_MENU)),
    "entry files in /boot": (
        "systemd-boot",
        {f"boot/loader/entries/linux-{RELEASE}.conf": "title Old\nlinux /old\n"},
    ),
}


@pytest.mark.parametrize(("layout", "files"), LEFTOVERS.values(), ids=LEFTOVERS)
def test_the_hosts_own_menu_is_the_one_that_is_driven(lab, layout, files):
    tree = lab.add(layout=layout)
    tree.write(files)
    found = survey(lab.host())
    own = tree.layout.grub_folder or "boot/efi/loader/entries"
    assert (found.findings, found.target.boot_method.folder) == ([], f"/{own}")


def test_a_sweep_finishes_and_writes_nothing_in_the_dead_folder(lab):
    tree = lab.add(layout="rhel9")
    tree.write(CONVERTED)
    dead = tree.root / EFI / "centos"
    before = {path: path.stat().st_mtime_ns for path in (dead, *dead.iterdir())}
    lab.experiment()
    lab.sweep()
    assert sweep_gaps(lab.results) == []
    assert {path: path.stat().st_mtime_ns for path in (dead, *dead.iterdir())} == before


def test_the_firmwares_entry_beats_the_menu_that_the_host_keeps_up(lab):
    lab.add(layout="rhel9").write(CONVERTED | started_from(r"\EFI\centos\shimx64.efi"))
    assert survey(lab.host()).target.boot_method.folder == f"/{EFI}/centos"


def test_a_stub_may_lead_to_another_folder_of_the_partition(lab):
    files = stub("centos", "/EFI/redhat") | started_from(r"\EFI\centos\shimx64.efi")
    lab.add(layout="rhel7").write(files | {"boot/grub2/grub.cfg": RHEL7_MENU})
    assert survey(lab.host()).target.boot_method.folder == f"/{EFI}/redhat"


def test_a_folder_that_is_a_link_to_the_other_is_one_menu(lab):
    tree = lab.add(layout="suse")
    (tree.root / "boot/grub").symlink_to("grub2")
    assert survey(lab.host()).findings == []


def test_menus_that_cannot_be_told_apart_are_refused_before_any_reboot(lab):
    tree = lab.add(layout="rhel7")
    (tree.root / "boot/grub2/grubenv").unlink()
    tree.write(menu(f"{EFI}/centos", RHEL7_MENU))
    lab.experiment()
    lab.sweep()
    assert f"/{EFI}/centos/grub.cfg or /{EFI}/redhat/grub.cfg" in lab.results.read_host("one").problem
    assert tree["boots"] == []


@pytest.mark.parametrize(("uuid", "problems"), [("1111", 0), ("2222", 1)])
def test_a_host_that_another_systems_grub_started_is_refused(lab, uuid, problems):
    tree = lab.add(layout="debian")
    tree.answer("grub-probe-fs_uuid", "1111\n")
    tree.write(stub("other", "/boot/grub", uuid) | started_from(r"\EFI\other\grubx64.efi"))
    found = [finding.problem for finding in survey(lab.host()).findings]
    assert found == ["the firmware started a GRUB that does not read /boot/grub/grub.cfg"] * problems
