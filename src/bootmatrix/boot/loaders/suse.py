"""SUSE, which names its boot loader in /etc/sysconfig/bootloader and may keep files of another."""

from bootmatrix.boot.loaders.grub import Grub, inspect_grub
from bootmatrix.boot.loaders.grub_menu import running_entry, sibling_entries
from bootmatrix.boot.loaders.interface import Inspection
from bootmatrix.hosts.findings import Finding
from bootmatrix.remote.scripts import Sections
from bootmatrix.state.observed import ObservedState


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
