"""GRUB as a boot method: an entry in custom.cfg, chosen once through `next_entry` or a flag of ours."""

import posixpath
import re
from typing import Literal

from bootmatrix.host.findings import Finding
from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods import grub_menu
from bootmatrix.targets.linux.boot_methods.grub_menu import FLAG_FILE, Flag, GrubEntry
from bootmatrix.targets.linux.boot_methods.interface import (
    BootFiles,
    BootMethod,
    Inspection,
    Kernels,
    cannot_drive,
    method_script,
    no_entry,
    pending_boot,
    space_findings,
    without_device,
)
from bootmatrix.util.errors import BootmatrixError

_PREPARATION = ["load_video", "set gfxpayload=keep", "insmod gzio"]


class Grub(BootMethod):
    kind: Literal["grub"] = "grub"
    folder: str
    tools: str
    """`grub` or `grub2`, as the tools' names begin."""
    entry: GrubEntry | None
    flag: Flag | None = None

    @classmethod
    def survey_script(cls) -> str:
        return method_script("grub_survey")

    @classmethod
    def inspect(cls, facts: Sections, state: ObservedState) -> Inspection | None:
        if not grub_menu.running_kernel_path(state):
            return None
        if len(folders := grub_menu.folders_in_use(facts, state)) == 1:
            facts = grub_menu.facts_of(facts, folders[0])
        elif menus := grub_menu.menu_folders(facts):
            return _unknown_menu(folders, menus)
        # SUSE names its loader in /etc/sysconfig/bootloader, and may keep the files of another.
        suse = facts["suse_loader"].strip("\"'")
        if suse and (suse not in ("grub2", "grub2-efi") or not facts["grub_folder"]):
            problem = f"SUSE's LOADER_TYPE is {suse}, and bootmatrix finds no menu that it can drive"
            return cannot_drive(suse, problem, "Change to grub2, grub2-efi or systemd-boot.")
        if not facts["grub_folder"]:
            return None
        return inspect_menu(facts, state, _flag(facts) if _grubenv_findings(facts) else None)

    def arm_script(self, cmdline: str, files: BootFiles | None = None) -> str:
        if self.entry is None:
            raise BootmatrixError("GRUB has no entry for the running kernel.")
        entry = self.entry.loading(files) if files else self.entry
        arming = method_script(
            "grub_arm", entry=entry.render(cmdline, self.flag), by_flag="1" * bool(self.flag)
        )
        return self.disarm_script() + arming

    def disarm_script(self) -> str:
        flag = self.flag.file if self.flag else ""
        return method_script("grub_disarm", folder=self.folder, grub=self.tools, flag=flag)


def _flag(facts: Sections) -> Flag | None:
    """Of a mirrored partition, GRUB would change one member only."""
    for folder, answers in facts.under("fat ").items():
        uuid, *layers = answers.split() or [""]
        if uuid and not layers and not space_findings(facts, folder):
            return Flag(uuid=uuid, file=f"{folder}/{FLAG_FILE}")
    return None


def _unknown_menu(in_use: list[str], menus: list[str]) -> Inspection:
    files = " or ".join(f"{folder}/grub.cfg" for folder in in_use or menus)
    if in_use:
        remedy = "Rename each grub.cfg that an earlier install left behind."
        return cannot_drive("GRUB", f"cannot tell which menu GRUB reads: {files}", remedy)
    remedy = "Put this system's own entry first in the boot order, with efibootmgr, and reboot."
    return cannot_drive("GRUB", f"the firmware started a GRUB that does not read {files}", remedy)


def _from_entry_files(facts: Sections) -> list[GrubEntry]:
    """Fedora and RHEL have one file for each entry.

    The running kernel's file is cloned into custom.cfg and not beside it, where it could sort first and
    become the default, and where grub2-mkconfig would rewrite its options.
    """
    variables, entries = grubenv(facts), []
    for file in grub_menu.entry_files(facts):
        listed = " ".join(file["initrd"])
        images = re.sub(r"\$\{?(\w+)\}?", lambda name: variables.get(name[1], ""), listed).split()
        folder = posixpath.dirname(images[0]) if images else "/"
        images[:0] = (posixpath.join(folder, early) for early in variables.get("early_initrd", "").split())
        initrd = " ".join(["initrd", *map(grub_menu.quote, images)]) if images else ""
        entries.append(
            GrubEntry(
                preparation=_PREPARATION, kernel=f"linux {grub_menu.quote(file['linux'][0])}", initrd=initrd
            )
        )
    return entries


def _entries(facts: Sections, state: ObservedState) -> tuple[str, GrubEntry | None, list[GrubEntry]]:
    """Returns the loader's title, the running kernel's entry, and all that the menu has for this system."""
    suse = facts["suse_loader"].strip("\"'")
    if not suse and grub_menu.reads_entry_files(facts["grub_cfg"]):
        entries, path = _from_entry_files(facts), grub_menu.running_kernel_path(state)
        running = (each for each in entries if without_device(each.files.kernel) == path)
        return "GRUB (BLS)", next(running, None), entries
    menu = facts["grub_cfg"] if suse else f"{facts['grub_cfg']}\n{facts['custom_cfg']}"
    entry = grub_menu.running_entry(menu, state)
    return "GRUB (SUSE)" if suse else "GRUB", entry, grub_menu.sibling_entries(menu, entry)


def inspect_menu(facts: Sections, state: ObservedState, flag: Flag | None) -> Inspection:
    """The facts are those of one folder."""
    title, entry, others = _entries(facts, state)
    folder, tools = facts["grub_folder"], facts["grub_tools"]
    if not tools:
        return cannot_drive(title, "grub-editenv or grub-script-check is missing", "Install GRUB's tools.")
    if "grubenv" not in facts:
        remedy = f"Run: {tools}-editenv {folder}/grubenv create"
        return cannot_drive(title, f"{folder}/grubenv is missing or damaged", remedy)
    findings = _one_shot_findings(facts, flag) + _waiting_findings(facts)
    findings += [] if flag else _grubenv_findings(facts)
    findings += space_findings(facts, folder)
    if entry is None or not facts["kernel_files"]:
        findings.append(
            no_entry(f"the running kernel, {state.kernel}, is not installed or not in GRUB's menu")
        )
    if (waiting := grubenv(facts).get("next_entry")) and waiting != grub_menu.ENTRY_ID:
        findings.append(pending_boot(waiting, f"{tools}-editenv - unset next_entry"))
    kernels = _kernels(facts, entry, others) if entry and facts["kernel_files"] else None
    return Inspection(
        title, Grub(folder=folder, tools=tools, entry=entry, flag=flag, kernels=kernels), findings
    )


def _kernels(facts: Sections, running: GrubEntry, others: list[GrubEntry]) -> Kernels:
    # GRUB's paths start at the top of a file system, which Linux may have mounted anywhere.
    wanted = posixpath.dirname(without_device(running.files.kernel)).split("/")[::-1]
    folder = max(
        facts["kernel_files"].splitlines(),
        key=lambda each: (len(posixpath.commonprefix([each.split("/")[::-1], wanted])), each == "/boot"),
    )
    installed = {entry.files.release: entry.files for entry in reversed(others) if entry.files.release}
    return Kernels(running=running.files, installed=installed, folder=folder.rstrip("/"))


_UNWRITABLE_FILE_SYSTEMS = {"btrfs", "zfs", "f2fs"}
_LAYERS = {"lvm": "LVM", "diskfilter": "RAID", "cryptodisk": "an encrypted disk"}
_NO_TIMEOUT = re.compile(r"""^\s*(set\s+)?timeout=["']?-1\b""", re.MULTILINE)
_SUPERUSERS = re.compile(r"""^\s*(set\s+)?superusers=["']?\w""", re.MULTILINE)


def grubenv(facts: Sections) -> dict[str, str]:
    return dict(re.findall(r"^(\w+)=(.*)$", facts["grubenv"], re.MULTILINE))


def _one_shot_findings(facts: Sections, flag: Flag | None) -> list[Finding]:
    folder, menu = facts["grub_folder"], grub_menu.without_comments(facts["grub_cfg"])
    remedy = f"Generate it with: {facts['grub_tools']}-mkconfig -o {folder}/grub.cfg"
    needed = (r"\bload_env\b", r"\bdefault=\"?\$\{?next_entry", r"\bsave_env\b.*\bnext_entry")
    findings = []
    if not flag and not all(re.search(pattern, menu) for pattern in needed):
        problem = f"{folder}/grub.cfg ignores next_entry, so it cannot boot an entry once"
        findings.append(Finding("one_shot", problem, remedy))
    if "custom.cfg" not in menu:
        problem = f"{folder}/grub.cfg does not read custom.cfg"
        findings.append(Finding("one_shot", problem, f"Enable /etc/grub.d/41_custom. {remedy}"))
    if re.search(r"^\s*(set\s+)?default=", grub_menu.without_comments(facts["custom_cfg"]), re.MULTILINE):
        problem = f"{folder}/custom.cfg sets the default entry, which overrides next_entry"
        findings.append(Finding("one_shot", problem, "Use GRUB_DEFAULT in /etc/default/grub instead."))
    return findings


def _waiting_findings(facts: Sections) -> list[Finding]:
    menu = grub_menu.without_comments(f"{facts['grub_cfg']}\n{facts['custom_cfg']}")
    generate = f"and run: {facts['grub_tools']}-mkconfig -o {facts['grub_folder']}/grub.cfg"
    findings = []
    if _NO_TIMEOUT.search(menu):
        problem = "GRUB's menu has a timeout of -1, so a boot can wait for a key for ever"
        remedy = f"Give GRUB_TIMEOUT and GRUB_RECORDFAIL_TIMEOUT seconds in /etc/default/grub, {generate}"
        findings.append(Finding("menu", problem, remedy))
    # The menu of a host with entry files always names a superuser, and those files lift the restriction.
    if _SUPERUSERS.search(menu) and not re.search(r"unrestricted|\bblscfg\b", menu):
        problem = (
            "GRUB asks for a password before it boots the default entry, so the host would not come home"
        )
        remedy = f"Add --unrestricted to CLASS in /etc/grub.d/10_linux, {generate}"
        findings.append(Finding("menu", problem, remedy))
    return findings


def _grubenv_findings(facts: Sections) -> list[Finding]:
    places = [_LAYERS[layer] for layer in _LAYERS if layer in facts["grubenv_abstraction"].split()]
    # With env_block, GRUB keeps next_entry in a block that the file system reserves for it.
    uses_env_block = "env_block" in grubenv(facts) and "env_block" in grub_menu.without_comments(
        facts["grub_cfg"]
    )
    if facts["grubenv_fs"] in _UNWRITABLE_FILE_SYSTEMS and not uses_env_block:
        places.append(facts["grubenv_fs"])
    if places:
        problem = f"grubenv is on {places[0]}, where GRUB cannot write, so a test boot would repeat for ever"
        remedy = (
            "Mount a FAT partition that is no part of a mirror at /boot/efi, where GRUB can write a flag, "
            "or put /boot on a plain ext4 or XFS partition."
        )
        return [Finding("grubenv", problem, remedy)]
    if not facts["grubenv_fs"]:
        problem = "grub-probe cannot tell what grubenv is stored on, so GRUB may be unable to write it"
        return [Finding("grubenv", problem, "Run grub-probe on it to see why.")]
    return []
