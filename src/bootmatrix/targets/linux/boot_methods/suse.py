"""SUSE, which names its boot loader in /etc/sysconfig/bootloader and may keep files of another."""

from bootmatrix.host.findings import Finding
from bootmatrix.host.remote.scripts import Sections
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.grub import Grub, inspect_grub
from bootmatrix.targets.linux.boot_methods.grub_menu import running_entry, sibling_entries
from bootmatrix.targets.linux.boot_methods.interface import Inspection


def inspect(facts: Sections, state: ObservedState) -> Inspection[Grub] | None:
    loader_type = facts["suse_loader"].strip("\"'")
    if not loader_type:
        return None
    if loader_type not in ("grub2", "grub2-efi") or not facts["grub_folder"]:
        problem = f"SUSE's LOADER_TYPE is {loader_type}, and bootmatrix finds no menu that it can drive"
        remedy = "Change to grub2, grub2-efi or systemd-boot."
        return Inspection(loader_type, None, [Finding(check="loader", problem=problem, remedy=remedy)])
    entry = running_entry(facts["grub_cfg"], state)
    return inspect_grub("GRUB (SUSE)", facts, state, entry, sibling_entries(facts["grub_cfg"], entry))
