"""systemd-boot: one more entry file, chosen once through an EFI variable."""

import posixpath
import re
from collections import defaultdict
from typing import Literal

from bootmatrix.host.findings import Finding
from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.interface import (
    BootFiles,
    BootMethod,
    Inspection,
    Kernels,
    cannot_drive,
    method_script,
    no_entry,
    pending_boot,
    read_entry,
    space_findings,
)

_TITLE = "systemd-boot"
# Entries sort from the highest name down, and the first is the default unless one is named.
_FILE = "a-bootmatrix.conf"
_Entry = defaultdict[str, list[str]]


class SystemdBoot(BootMethod):
    kind: Literal["systemd-boot"] = "systemd-boot"
    folder: str
    lines: list[str]

    @classmethod
    def survey_script(cls) -> str:
        return method_script("systemd_boot_survey")

    @classmethod
    def inspect(cls, facts: Sections, state: ObservedState) -> Inspection | None:
        return _inspect(facts, state) if facts["efi LoaderInfo"].startswith(_TITLE) else None

    def arm_script(self, cmdline: str, files: BootFiles | None = None) -> str:
        lines = self.lines
        if files:
            kept = [line for line in lines if not line.startswith(("linux ", "initrd "))]
            lines = [f"linux {files.kernel}", *(f"initrd {image}" for image in files.initrds), *kept]
        entry = "\n".join([*lines, f"options {cmdline}"])
        return self.disarm_script() + method_script(
            "systemd_boot_arm", title="bootmatrix test boot", entry=entry
        )

    def disarm_script(self) -> str:
        return method_script("systemd_boot_disarm", folder=self.folder, name=_FILE)


def _inspect(facts: Sections, state: ObservedState) -> Inspection:
    if not facts["bootctl"]:
        return cannot_drive(_TITLE, "bootctl is missing", "Install systemd-boot's tools.")
    files = facts.under("entry ")
    selected = facts["efi LoaderEntrySelected"]
    running = next((path for path in files if _entry_id(path) == _entry_id(selected)), None)
    ours = next((path for path in files if _entry_id(path) == _entry_id(_FILE)), None)
    entry = read_entry(files.get(running or "", ""))
    lines = [f"{key} {value}" for key in ("linux", "initrd", "devicetree") for value in entry[key]]
    findings = _waiting_findings(facts)
    if not entry["linux"] or token_of(state.cmdline):
        findings.append(no_entry(f"no entry file with a `linux` line is found for '{selected}'"))
    if (waiting := facts["efi LoaderEntryOneShot"]) and waiting != _FILE:
        findings.append(pending_boot(waiting, "bootctl set-oneshot ''"))
    known = ours or running or next(iter(files), None)
    if known is None:
        return Inspection(_TITLE, None, findings)
    folder = posixpath.dirname(known)
    others = [
        read_entry(text) for path, text in files.items() if path != ours and posixpath.dirname(path) == folder
    ]
    loader = SystemdBoot(folder=folder, lines=lines, kernels=_kernels(folder, entry, others))
    return Inspection(_TITLE, loader, findings + space_findings(facts, folder))


def _waiting_findings(facts: Sections) -> list[Finding]:
    timeouts = [*read_entry(facts["loader_conf"])["timeout"], facts["efi LoaderConfigTimeout"]]
    if next(filter(None, reversed(timeouts)), "") != "menu-force":
        return []
    problem = "systemd-boot's timeout is menu-force, so each boot waits for a key for ever"
    return [Finding("menu", problem, "Run: bootctl set-timeout 3")]


def _kernels(folder: str, running: _Entry, others: list[_Entry]) -> Kernels | None:
    def files_of(entry: _Entry) -> BootFiles:
        return BootFiles(kernel=entry["linux"][0], initrds=entry["initrd"])

    if not running["linux"]:
        return None
    installed = {
        files_of(entry).release or "".join(entry["version"]): files_of(entry)
        for entry in others
        if entry["linux"] and entry["machine-id"] == running["machine-id"]
    }
    partition = folder.removesuffix("/loader/entries")
    return Kernels(
        running=files_of(running),
        installed={release: files for release, files in installed.items() if release},
        folder=posixpath.dirname(f"{partition}/{running['linux'][0].lstrip('/')}"),
    )


def _entry_id(path: str) -> str:
    """Drops the boot counter, such as `+3-1`, that a file's name can carry."""
    return re.sub(r"(\+\d+(-\d+)?)?(\.conf)?$", "", posixpath.basename(path).lower())
