"""The Boot Loader Interface: one more entry file, chosen once through an EFI variable.

systemd-boot has it, for entry files and for unified kernel images, and so has openSUSE's grub2-bls.
"""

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
    checks_signatures,
    method_script,
    no_entry,
    pending_boot,
    read_entry,
    space_findings,
)
from bootmatrix.util.errors import BootmatrixError

_TITLE = "systemd-boot"
_SUSES_GRUB = "grub2-bls"
# Entries sort from the highest name down, and the first is the default unless one is named.
_FILE = "a-bootmatrix.conf"
_ENTRIES = "/loader/entries"
_PARTITION = re.compile(rf"(.*)(?:{_ENTRIES}|/EFI/Linux)/[^/]+")
_GRUB_SYNTAX = re.compile(r"""[$;{}|&<>#'\\]""")
_Entry = defaultdict[str, list[str]]


class SystemdBoot(BootMethod):
    kind: Literal["systemd-boot"] = "systemd-boot"
    folder: str
    lines: list[str]
    is_grub: bool = False

    @classmethod
    def survey_script(cls) -> str:
        return method_script("systemd_boot_survey")

    @classmethod
    def inspect(cls, facts: Sections, state: ObservedState) -> Inspection | None:
        if facts["efi LoaderInfo"].startswith(_TITLE):
            return _inspect(_TITLE, facts, state)
        is_suses_grub = facts["suse_loader"].strip("\"'") == _SUSES_GRUB and facts["efi LoaderInfo"]
        return _inspect(_SUSES_GRUB, facts, state) if is_suses_grub else None

    def arm_script(self, cmdline: str, files: BootFiles | None = None) -> str:
        if self.is_grub and (found := _GRUB_SYNTAX.search(cmdline)):
            raise BootmatrixError(f"{_SUSES_GRUB} would take the {found[0]} in the command line for script")
        lines = self.lines
        if files:
            lines = [*_loading(files), *(line for line in lines if line.startswith("devicetree "))]
        # These options take the place of a unified image's own.
        entry = "\n".join([*lines, f"options {cmdline}"])
        return self.disarm_script() + method_script(
            "systemd_boot_arm", title="bootmatrix test boot", entry=entry, token=token_of(cmdline) or ""
        )

    def disarm_script(self) -> str:
        return method_script("systemd_boot_disarm", folder=self.folder, name=_FILE)


def _loading(files: BootFiles) -> list[str]:
    key = "efi" if files.is_unified else "linux"
    return [f"{key} {files.kernel}", *(f"initrd {image}" for image in files.initrds)]


def _inspect(title: str, facts: Sections, state: ObservedState) -> Inspection:
    if not facts["bootctl"]:
        return cannot_drive(title, "bootctl is missing", "Install systemd-boot's tools.")
    entries = {path: read_entry(text) for path, text in facts.under("entry ").items()}
    entries |= {path: _entry_of_image(path) for path in facts.under("image ")}
    selected = facts["efi LoaderEntrySelected"]
    running = next((path for path in entries if _entry_id(path) == _entry_id(selected)), None)
    ours = next((path for path in entries if _entry_id(path) == _entry_id(_FILE)), None)
    entry = entries.get(running or "", read_entry(""))
    files = _files_of(entry, is_unified=bool(facts["efi StubInfo"]))
    findings = _waiting_findings(facts) + (_default_findings(facts) if title == _SUSES_GRUB else [])
    if files is None or token_of(state.cmdline):
        findings.append(no_entry(f"no entry file or unified kernel image is found for '{selected}'"))
    if (waiting := facts["efi LoaderEntryOneShot"]) and waiting != _FILE:
        findings.append(pending_boot(waiting, "bootctl set-oneshot ''"))
    if (known := ours or running or next(iter(entries), None)) is None:
        return Inspection(title, None, findings)
    partition = _partition_of(known)
    if files and files.is_unified:
        title += " (UKI)"
        findings += _sealed_findings(facts, f"{partition}/{files.kernel.lstrip('/')}")
    others = [each for path, each in entries.items() if path != ours and _partition_of(path) == partition]
    loader = SystemdBoot(
        folder=partition + _ENTRIES,
        lines=[*(_loading(files) if files else ()), *(f"devicetree {each}" for each in entry["devicetree"])],
        is_grub=title == _SUSES_GRUB,
        kernels=_kernels(partition, files, entry["machine-id"], others) if files else None,
    )
    return Inspection(title, loader, findings + space_findings(facts, partition))


def _partition_of(path: str) -> str:
    return _PARTITION.sub(r"\1", path)


def _entry_of_image(path: str) -> _Entry:
    """kernel-install names an image TOKEN-RELEASE.efi, and the token is the machine's id or a word."""
    release = re.sub(
        r"^([0-9a-f]{32}|\D*)[-_]?", "", re.sub(r"(\+[\d-]+)?\.efi$", "", posixpath.basename(path))
    )
    return read_entry(f"uki {path.removeprefix(_partition_of(path))}\nversion {release}")


def _files_of(entry: _Entry, *, is_unified: bool = False) -> BootFiles | None:
    if image := [*entry["uki"], *entry["efi"] * is_unified]:
        return BootFiles(kernel=image[0], is_unified=True)
    if entry["linux"]:
        return BootFiles(kernel=entry["linux"][0], initrds=entry["initrd"], is_unified=is_unified)
    return None


def _waiting_findings(facts: Sections) -> list[Finding]:
    settings = read_entry("\n".join(facts.under("loader_conf ").values()))
    timeouts = [*settings["timeout"], facts["efi LoaderConfigTimeout"]]
    if next(filter(None, reversed(timeouts)), "") != "menu-force":
        return []
    problem = "systemd-boot's timeout is menu-force, so each boot waits for a key for ever"
    return [Finding("menu", problem, "Run: bootctl set-timeout 3")]


def _default_findings(facts: Sections) -> list[Finding]:
    """GRUB sorts entries in a way of its own, so bootctl cannot tell whether ours would come first."""
    if facts["efi LoaderEntryDefault"]:
        return []
    problem = "no default entry is named, so the test entry could become the default"
    return [Finding("loader", problem, "Run: bootctl set-default @current")]


def _sealed_findings(facts: Sections, image: str) -> list[Finding]:
    parts = facts[f"image {image}"].split()
    if not checks_signatures(facts) or (parts and ".cmdline" not in parts):
        return []
    problem = "under Secure Boot, a unified kernel image keeps the command line that was signed with it"
    remedy = (
        "Turn Secure Boot off, or sign an image that has no command line and give it one in an entry file."
    )
    return [Finding("loader", problem, remedy)]


def _kernels(partition: str, running: BootFiles, machine: list[str], others: list[_Entry]) -> Kernels:
    found = ((entry, _files_of(entry)) for entry in others if entry["machine-id"] == machine)
    installed = {files.release or "".join(entry["version"]): files for entry, files in found if files}
    return Kernels(
        running=running,
        installed={release: files for release, files in installed.items() if release},
        folder=posixpath.dirname(f"{partition}/{running.kernel.lstrip('/')}"),
    )


def _entry_id(path: str) -> str:
    """Drops the boot counter, such as `+3-1`, that a file's name can carry."""
    return re.sub(r"(\+\d+(-\d+)?)?(\.conf|(?=\.efi)|$)", "", posixpath.basename(path).lower())
