"""Where a plain one-shot does not work: LVM, unified images, Secure Boot, Proxmox and grub2-bls."""

import shutil
import struct

import pytest
from support.kernels import kernel_files, kernel_image, write_deb
from support.microcode import intel_update
from support.tree_boot import SIGNATURE
from support.tree_lab import lab
from support.tree_layouts import ARGUMENTS, EFI_VARIABLE, ESPS, INITRD, UKI

from bootmatrix.outputs.survey_text import survey_data, survey_text
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.targets.survey import survey
from bootmatrix.util.errors import BootmatrixError

__all__ = ["lab"]

SECURE_BOOT = {EFI_VARIABLE.format("SecureBoot"): b"\6\0\0\0\1"}


def findings(lab):
    return [str(finding) for finding in survey(lab.host()).findings]


def outcomes(lab):
    return {boot.config: (boot.outcome, boot.cause) for boot in lab.journal()}


def signed(image):
    image = bytearray(image)
    struct.pack_into("<I4s", image, 0x3C, 0x40, b"PE")
    struct.pack_into("<II", image, 0x40 + 0xA8, len(image), 1472)
    return bytes(image)


@pytest.mark.parametrize(("answer", "text"), [("esp-abstraction", "diskfilter mdraid1x"), ("esp-fs", "ext2")])
def test_lvm_is_refused_without_a_plain_fat_partition(lab, answer, text):
    lab.add(layout="lvm").answer(answer, text)
    [finding] = findings(lab)
    assert "grubenv is on LVM" in finding
    assert "Mount a FAT partition that is no part of a mirror" in finding


def test_a_flag_that_grub_cannot_clear_starts_no_test_boot(lab):
    tree = lab.add(layout="lvm")
    tree.set(can_write_grubenv=False)
    before = tree.lasting_files()
    lab.experiment(rounds=2)
    lab.sweep()
    [boot] = lab.journal()
    assert "did not use up its one-shot entry" in boot.cause
    assert (tree.test_boots, tree.lasting_files()) == ([], before)


def test_a_file_that_grub_cannot_load_is_noted_beside_the_flag(lab):
    tree = lab.add(layout="lvm")
    (tree.root / "boot" / INITRD).unlink()
    lab.experiment()
    lab.sweep()
    assert [boot.recovery for boot in lab.journal()] == ["loader_fallback"]


def test_a_unified_image_is_named_by_release_and_gives_way_to_a_supplied_kernel(lab):
    tree = lab.add(layout="uki")
    tree.write({"boot/efi/EFI/Linux/debian-5.10.0+2-1.efi": "MZ"})
    assert survey(lab.host()).kernels == ["5.10.0", "6.12.48"]
    write_deb(lab.folder / "new.deb", kernel_files("7.0"))
    (lab.folder / "ucode").write_bytes(intel_update(SIGNATURE, 0xEA))
    tree.answer("dmesg", "microcode: Updated early from: 0xe2\n")
    before = tree.lasting_files()
    lab.experiment("{default: {}, new: {kernel: {file: new.deb}}, ea: {microcode: {file: ucode}}}")
    lab.sweep()
    found = outcomes(lab)
    assert (found["default"], found["new"]) == (("ok", ""), ("ok", ""))
    assert "takes no microcode from outside" in found["ea"][1]
    assert tree.lasting_files() == before


def test_secure_boot_refuses_only_a_unified_image_with_a_command_line_of_its_own(lab):
    tree = lab.add(layout="uki")
    tree.write(SECURE_BOOT)
    [finding] = findings(lab)
    assert "keeps the command line that was signed with it" in finding
    tree.write({f"boot/efi/{UKI}": b"MZ\0.linux\0\0"})
    assert findings(lab) == []


def test_a_unified_image_that_the_firmware_starts_is_refused(lab):
    (lab.add(layout="uki").root / EFI_VARIABLE.format("LoaderInfo")).unlink()
    [finding] = findings(lab)
    assert "a unified kernel image that the firmware starts" in finding


def test_the_survey_shows_secure_boot_and_lockdown(lab):
    tree = lab.add()
    tree.write(SECURE_BOOT | {"sys/kernel/security/lockdown": "none [integrity] confidentiality\n"})
    text = survey_text(survey_data(lab.host(), survey(lab.host())))
    assert "systemd-boot, Secure Boot, lockdown (integrity)" in text
    tree.write({EFI_VARIABLE.format("MokSBStateRT"): b"\6\0\0\0\1"})
    assert not survey(lab.host()).secure_boot


@pytest.mark.parametrize("is_signed", [False, True])
def test_under_secure_boot_only_signed_kernels_are_booted(lab, is_signed):
    sign = signed if is_signed else bytes
    tree = lab.add(layout="debian")
    tree.write(
        SECURE_BOOT | {"boot/vmlinuz-5.10.0": sign(kernel_image("5.10.0")), "boot/initrd.img-5.10.0": ""}
    )
    (lab.folder / "image").write_bytes(sign(kernel_image("7.0")))
    lab.experiment("{default: {}, old: {kernel: 5.10}, new: {kernel: {file: image}}}")
    lab.sweep()
    for name in ("old", "new"):
        outcome, cause = outcomes(lab)[name]
        assert (outcome, "is not signed" in cause) == (("ok", False) if is_signed else ("skipped", True))
    assert len(tree.test_boots) == (3 if is_signed else 1)


def test_grub2_bls_is_swept_but_given_no_argument_that_it_would_run(lab):
    tree = lab.add(layout="grub2-bls")
    before = tree.lasting_files()
    lab.experiment("{default: {}, off: {cmdline: pti=off}}")
    lab.sweep()
    assert (sweep_gaps(lab.results), tree.lasting_files()) == ([], before)
    with pytest.raises(BootmatrixError, match="would take the ; in the command line"):
        survey(lab.host()).target.boot_method.arm_script("a;halt")


def test_grub2_bls_needs_a_named_default(lab):
    (lab.add(layout="grub2-bls").root / EFI_VARIABLE.format("LoaderEntryDefault")).unlink()
    [finding] = findings(lab)
    assert "bootctl set-default" in finding


def test_proxmoxs_menus_share_one_flag(lab):
    tree = lab.add(layout="proxmox-bios")
    method = survey(lab.host()).target.boot_method
    assert tree.run(method.arm_script(f"{ARGUMENTS} bootmatrix.boot=t"), 60).status == 0
    disks = tree.root / "dev/disk/by-uuid"
    assert [file.parent.name for file in disks.glob("*/bootmatrix.env")] == [ESPS[0]]
    menus = [file.read_text() for file in disks.glob("*/grub/custom.cfg")]
    assert [f"'{ESPS[0]}'" in menu for menu in menus] == [True, True]
    assert not (tree.root / "boot/grub/custom.cfg").exists()


@pytest.mark.parametrize("layout", ["proxmox-bios", "proxmox-uefi"])
def test_proxmox_is_swept_with_a_dead_disk_and_takes_no_supplied_kernel(lab, layout):
    tree = lab.add(layout=layout)
    shutil.rmtree(tree.root / "dev/disk/by-uuid" / ESPS[0])
    write_deb(lab.folder / "new.deb", kernel_files("7.0"))
    before = tree.lasting_files()
    lab.experiment("{default: {}, new: {kernel: {file: new.deb}}}")
    lab.sweep()
    assert outcomes(lab)["default"] == ("ok", "")
    assert "boot partitions stay unmounted" in outcomes(lab)["new"][1]
    assert tree.lasting_files() == before


def test_proxmox_with_no_partition_to_mount_is_refused(lab):
    shutil.rmtree(lab.add(layout="proxmox-uefi").root / "dev/disk")
    [finding] = findings(lab)
    assert "proxmox-boot-tool status" in finding
