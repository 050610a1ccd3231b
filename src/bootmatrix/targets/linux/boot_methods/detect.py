"""Which loader started a host. It can have the files of one that it never reads."""

from bootmatrix.host.findings import Finding
from bootmatrix.host.remote.scripts import Sections
from bootmatrix.mitigations.linux.cmdline import parameter_name, split_arguments
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods import bls, debian, suse, systemd_boot
from bootmatrix.targets.linux.boot_methods.grub import Grub
from bootmatrix.targets.linux.boot_methods.grub_folders import facts_of, folders_in_use, menu_folders
from bootmatrix.targets.linux.boot_methods.grub_menu import running_kernel_path
from bootmatrix.targets.linux.boot_methods.interface import Inspection
from bootmatrix.targets.linux.boot_methods.systemd_boot import SystemdBoot

KnownBootMethod = Grub | SystemdBoot


def inspect_loader(facts: Sections, state: ObservedState) -> Inspection[KnownBootMethod]:
    parameters = {parameter_name(argument) for argument in split_arguments(state.cmdline)}
    if facts["efi StubInfo"]:
        return _not_driven("a unified kernel image")
    if "ostree" in parameters:
        return _not_driven("ostree")
    if "BOOTIF" in parameters:
        return _not_driven("the network")
    if inspection := systemd_boot.inspect(facts, state):
        return inspection
    if running_kernel_path(state):
        folders = folders_in_use(facts, state)
        if len(folders) == 1:
            facts = facts_of(facts, folders[0])
        elif menus := menu_folders(facts):
            return Inspection("GRUB", None, [_unknown_menu(folders, menus)])
        for inspect in (suse.inspect, bls.inspect, debian.inspect):
            if grub := inspect(facts, state):
                return grub
    return _not_driven(facts["efi LoaderInfo"] or "an unknown loader")


def _unknown_menu(in_use: list[str], menus: list[str]) -> Finding:
    files = " or ".join(f"{folder}/grub.cfg" for folder in in_use or menus)
    if in_use:
        problem = f"cannot tell which menu GRUB reads: {files}"
        remedy = "Rename each grub.cfg that an earlier install left behind."
    else:
        problem = f"the firmware started a GRUB that does not read {files}"
        remedy = "Put this system's own entry first in the boot order, with efibootmgr, and reboot."
    return Finding(check="loader", problem=problem, remedy=remedy)


def _not_driven(title: str) -> Inspection[KnownBootMethod]:
    problem = f"the host boots from {title}, which bootmatrix does not drive"
    remedy = "Boot it from its own disk with GRUB, or with systemd-boot and entry files."
    return Inspection(title, None, [Finding(check="loader", problem=problem, remedy=remedy)])
