"""What all flavours of GRUB share: an entry in custom.cfg, chosen once through `next_entry`."""

import posixpath
from typing import Literal

from pydantic import BaseModel

from bootmatrix.host.findings import Finding
from bootmatrix.host.remote.scripts import Sections, script
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.boot_files import BootFiles, Kernels
from bootmatrix.targets.linux.boot_methods.grub_entry import ENTRY_ID, GrubEntry
from bootmatrix.targets.linux.boot_methods.grub_menu import without_device
from bootmatrix.targets.linux.boot_methods.grub_preflight import grub_findings, grubenv
from bootmatrix.targets.linux.boot_methods.interface import Inspection, no_entry, pending_boot, space_findings
from bootmatrix.util.errors import BootmatrixError


class Grub(BaseModel):
    kind: Literal["grub"] = "grub"
    folder: str
    tools: str
    """`grub` or `grub2`, as the tools' names begin."""
    entry: GrubEntry | None
    kernels: Kernels | None = None

    def arm_script(self, cmdline: str, files: BootFiles | None = None) -> str:
        if self.entry is None:
            raise BootmatrixError("GRUB has no entry for the running kernel.")
        entry = self.entry.loading(files) if files else self.entry
        return self.disarm_script() + script("grub_arm", entry=entry.render(cmdline))

    def disarm_script(self) -> str:
        return script("grub_disarm", folder=self.folder, grub=self.tools)


def inspect_grub(
    title: str, facts: Sections, state: ObservedState, entry: GrubEntry | None, others: list[GrubEntry]
) -> Inspection[Grub]:
    """`entry` is the running kernel's, and `others` are all that the menu has for this system."""
    folder, tools = facts["grub_folder"], facts["grub_tools"]
    if not tools:
        problem, remedy = "grub-editenv or grub-script-check is missing", "Install GRUB's tools."
        return Inspection(title, None, [Finding(check="loader", problem=problem, remedy=remedy)])
    if "grubenv" not in facts:
        problem, remedy = (
            f"{folder}/grubenv is missing or damaged",
            f"Run: {tools}-editenv {folder}/grubenv create",
        )
        return Inspection(title, None, [Finding(check="loader", problem=problem, remedy=remedy)])
    findings = [*grub_findings(facts), *space_findings(facts, folder)]
    if entry is None or not facts["kernel_files"]:
        findings.append(
            no_entry(f"the running kernel, {state.kernel}, is not installed or not in GRUB's menu")
        )
    if (waiting := grubenv(facts).get("next_entry")) and waiting != ENTRY_ID:
        findings.append(pending_boot(waiting, f"{tools}-editenv - unset next_entry"))
    kernels = _kernels(facts, entry, others) if entry and facts["kernel_files"] else None
    return Inspection(title, Grub(folder=folder, tools=tools, entry=entry, kernels=kernels), findings)


def _kernels(facts: Sections, running: GrubEntry, others: list[GrubEntry]) -> Kernels:
    # GRUB's paths start at the top of a file system, which Linux may have mounted anywhere.
    wanted = posixpath.dirname(without_device(running.files.kernel)).split("/")[::-1]
    folder = max(
        facts["kernel_files"].splitlines(),
        key=lambda each: (len(posixpath.commonprefix([each.split("/")[::-1], wanted])), each == "/boot"),
    )
    installed = {entry.files.release: entry.files for entry in reversed(others) if entry.files.release}
    return Kernels(running=running.files, installed=installed, folder=folder.rstrip("/"))
