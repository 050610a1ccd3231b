"""The list of boot methods, and which of them drives a host. A host can have files that it never reads."""

from typing import get_args

from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.linux.cmdline import parameter_name, split_arguments
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.grub import Grub
from bootmatrix.targets.linux.boot_methods.interface import (
    BootMethod,
    Inspection,
    cannot_drive,
    method_script,
)
from bootmatrix.targets.linux.boot_methods.proxmox import Proxmox
from bootmatrix.targets.linux.boot_methods.systemd_boot import SystemdBoot

KnownBootMethod = Proxmox | SystemdBoot | Grub
"""This is the one list of boot methods. The first that recognises a host drives it."""

_METHODS: tuple[type[BootMethod], ...] = get_args(KnownBootMethod)


def loader_survey_script() -> str:
    """A method that builds on others recognises a host before them, and surveys it after them."""
    return method_script("loader_survey") + "".join(method.survey_script() for method in reversed(_METHODS))


def inspect_loader(facts: Sections, state: ObservedState) -> Inspection:
    parameters = {parameter_name(argument) for argument in split_arguments(state.cmdline)}
    if facts["efi StubInfo"] and not facts["efi LoaderInfo"].startswith("systemd-boot"):
        return _not_driven(f"a unified kernel image that {facts['efi LoaderInfo'] or 'the firmware'} starts")
    if "ostree" in parameters:
        return _not_driven("ostree")
    if "BOOTIF" in parameters:
        return _not_driven("the network")
    found = next(filter(None, (method.inspect(facts, state) for method in _METHODS)), None)
    return found or _not_driven(facts["efi LoaderInfo"] or "an unknown loader")


def _not_driven(title: str) -> Inspection:
    problem = f"the host boots from {title}, which bootmatrix does not drive"
    return cannot_drive(title, problem, "Boot it from its own disk, with systemd-boot or a plain GRUB entry.")
