"""Which loader started a host. It can have the files of one that it never reads."""

from bootmatrix.boot.loaders import bls, debian, suse, systemd_boot
from bootmatrix.boot.loaders.grub import Grub
from bootmatrix.boot.loaders.grub_menu import running_kernel_path
from bootmatrix.boot.loaders.interface import Inspection
from bootmatrix.boot.loaders.systemd_boot import SystemdBoot
from bootmatrix.hosts.findings import Finding
from bootmatrix.kernel.cmdline import parameter_name, split_arguments
from bootmatrix.remote.scripts import Sections
from bootmatrix.state.observed import ObservedState

KnownLoader = Grub | SystemdBoot


def inspect_loader(facts: Sections, state: ObservedState) -> Inspection[KnownLoader]:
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
        for inspect in (suse.inspect, bls.inspect, debian.inspect):
            if grub := inspect(facts, state):
                return grub
    return _not_driven(facts["efi LoaderInfo"] or "an unknown loader")


def _not_driven(title: str) -> Inspection[KnownLoader]:
    problem = f"the host boots from {title}, which bootmatrix does not drive"
    remedy = "Boot it from its own disk with GRUB, or with systemd-boot and entry files."
    return Inspection(title, None, [Finding(check="loader", problem=problem, remedy=remedy)])
