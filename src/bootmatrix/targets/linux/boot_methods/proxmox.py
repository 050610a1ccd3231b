"""Hosts with proxmox-boot-tool, whose menus and kernels are on FAT partitions that stay unmounted."""

import posixpath
from dataclasses import replace
from typing import Literal

from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods import grub_menu
from bootmatrix.targets.linux.boot_methods.grub import Grub, inspect_menu
from bootmatrix.targets.linux.boot_methods.grub_menu import FLAG_FILE, Flag
from bootmatrix.targets.linux.boot_methods.interface import (
    BootFiles,
    BootMethod,
    Inspection,
    cannot_drive,
    method_script,
)
from bootmatrix.targets.linux.boot_methods.systemd_boot import SystemdBoot

_MOUNTS = "/run/bootmatrix.mounts"
_TITLE = "proxmox-boot-tool"


class Proxmox(BootMethod):
    kind: Literal["proxmox"] = "proxmox"
    loaders: dict[str, SystemdBoot | Grub]
    """They are keyed by the UUID of their partition."""

    @classmethod
    def survey_script(cls) -> str:
        return method_script("proxmox_survey", mounts=_MOUNTS)

    @classmethod
    def inspect(cls, facts: Sections, state: ObservedState) -> Inspection | None:
        if not facts["proxmox"]:
            return None
        if not (partitions := facts.under("proxmox_partition ")):
            problem = "none of the partitions in /etc/kernel/proxmox-boot-uuids can be mounted"
            return cannot_drive(_TITLE, problem, "Run: proxmox-boot-tool status")
        if not facts["efi LoaderInfo"].startswith("systemd-boot"):
            return _combined(_with_grub(facts, state, list(partitions)))
        # The choice is in the firmware, so only the partition that the firmware starts needs the entry.
        started = facts["efi LoaderDevicePartUUID"].lower()
        return _combined(
            {
                uuid: SystemdBoot.inspect(_facts_of(facts, uuid), state)
                for uuid, partition in partitions.items()
                if partition.lower() == started
            }
        )

    def arm_script(self, cmdline: str, files: BootFiles | None = None) -> str:
        return "".join(_mounted(uuid, each.arm_script(cmdline, files)) for uuid, each in self.loaders.items())

    def disarm_script(self) -> str:
        # A later section of the same name would hide the first, which is that of the flag's partition.
        scripts = [_mounted(uuid, each.disarm_script()) for uuid, each in self.loaders.items()]
        return "".join(reversed(scripts))


def _with_grub(facts: Sections, state: ObservedState, uuids: list[str]) -> dict[str, Inspection | None]:
    """A BIOS does not tell which disk it starts. So all menus get the entry, and they share one flag."""
    kernel = posixpath.basename(grub_menu.running_kernel_path(state) or "")
    found: dict[str, Inspection | None] = {}
    for uuid in uuids:
        top = f"{_MOUNTS}/{uuid}"
        own = grub_menu.facts_of(_facts_of(facts, uuid), f"{top}/grub")
        if grub_menu.running_entry(own["grub_cfg"], state):
            own["kernel_files"] = top * (kernel in own["files"].split())
            flag = Flag(uuid=next(iter(found), uuid), file="" if found else f"{top}/{FLAG_FILE}")
            found[uuid] = inspect_menu(own, state, flag)
    return found


def _facts_of(facts: Sections, uuid: str) -> Sections:
    """Returns the survey without other partitions' files. This one was mounted read-only only to be read."""
    own = {name: text for name, text in facts.items() if " /" not in name} | facts.under(f"on {uuid} ")
    return Sections(own | {name: "yes" for name in own if name.startswith("writable ")})


def _combined(by_partition: dict[str, Inspection | None]) -> Inspection | None:
    """Returns None if the host did not start from these partitions."""
    found = {uuid: each for uuid, each in by_partition.items() if each}
    if not found:
        return None
    first = next(iter(found.values()))
    findings = list(dict.fromkeys(finding for each in found.values() for finding in each.findings))
    inspection = Inspection(f"{first.title} ({_TITLE})", None, findings)
    if first.method is None or not all(each.method for each in found.values()):
        return inspection
    kernels = first.method.kernels and first.method.kernels.model_copy(update={"folder": None})
    loaders = {uuid: each.method for uuid, each in found.items()}
    return replace(inspection, method=Proxmox.model_validate({"loaders": loaders, "kernels": kernels}))


def _mounted(uuid: str, text: str) -> str:
    return f"(\n{method_script('proxmox_mount', mounts=_MOUNTS, uuid=uuid)}{text}) || exit 1\n"
