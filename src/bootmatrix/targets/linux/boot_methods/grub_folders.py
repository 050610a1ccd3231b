"""Which of a host's GRUB menus is the one that it boots from.

RHEL 7 and 8 keep the menu on the EFI partition. Other systems keep it in /boot, and put a stub that leads to
it on that partition, or build its place into GRUB. An earlier install can leave any of these behind.
"""

import posixpath
import re

from bootmatrix.host.remote.scripts import Sections
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.entry_files import read_entry
from bootmatrix.targets.linux.boot_methods.grub_menu import running_entry, running_kernel_path, without_device
from bootmatrix.targets.linux.boot_methods.grub_preflight import without_comments

_OF_A_FOLDER = ("grub_cfg", "custom_cfg", "grubenv", "grubenv_fs", "grubenv_abstraction")


def menu_folders(facts: Sections) -> list[str]:
    """A file that links make appear in several folders counts once."""
    files = facts.under("menu_file ")
    return [folder for folder, file in files.items() if folder == next(f for f in files if files[f] == file)]


def folders_in_use(facts: Sections, state: ObservedState) -> list[str]:
    """The folders whose menu may have started this boot. Only exactly one is safe to use."""
    files = facts.under("menu_file ")
    on_efi = list(filter(_is_on_efi, facts.under("grub_cfg ") | facts.under("grub_program ")))
    started = [each for each in on_efi if _is_started_by_firmware(facts, each)]
    # Where the firmware does not tell, only a folder with a GRUB in it can have started this boot.
    starts = started or facts.under("grub_program ")
    reached = {files[menu] for start in starts for menu in _reached_from(facts, start, state)}
    if not started and not any(_lists_kernel(facts, menu, state) for menu in files if files[menu] in reached):
        reached = set(files.values())
    folders = [each for each in menu_folders(facts) if files[each] in reached]
    folders = [each for each in folders if _lists_kernel(facts, each, state)] or folders
    # The host's own tools write this grubenv. Where the menu is on the EFI partition, it is a link to there.
    own = posixpath.dirname(facts["own_grubenv"])
    return [each for each in folders if posixpath.dirname(files[each]) == own] or folders


def facts_of(facts: Sections, folder: str) -> Sections:
    """The survey, with this folder's sections under their plain names."""
    own = {name: facts[f"{name} {folder}"] for name in _OF_A_FOLDER if f"{name} {folder}" in facts}
    return Sections(facts | own | {"grub_folder": folder})


def _is_on_efi(folder: str) -> bool:
    return "/EFI/" in folder


def _is_started_by_firmware(facts: Sections, folder: str) -> bool:
    """The program in EFI/BOOT may only hand over to that of another folder, so it tells nothing."""
    name = posixpath.basename(folder).lower()
    return name != "boot" and f"/efi/{name}/" in facts["efi_entry"].lower().replace("\\", "/")


def _reached_from(facts: Sections, start: str, state: ObservedState) -> list[str]:
    menus, text = facts.under("menu_file "), without_comments(facts[f"grub_cfg {start}"])
    hands_over = re.search(r"^\s*(configfile|source)\s.*grub\.cfg", text, re.MULTILINE)
    if start in menus and (_lists_kernel(facts, start, state) or not hands_over):
        return [start]
    others = [each for each in menus if each != start]
    named = [each for each in others if re.search(rf"/{re.escape(posixpath.basename(each))}(?![\w.])", text)]
    found = named or [each for each in others if not _is_on_efi(each)] or others
    # Another system's stub has the same path, on another file system.
    by_uuid = re.search(r"\bsearch\b.*fs.uuid", text)
    return [each for each in found if not by_uuid or facts[f"fs_uuid {each}"].lower() in text.lower()]


def _lists_kernel(facts: Sections, folder: str, state: ObservedState) -> bool:
    menu = f"{facts[f'grub_cfg {folder}']}\n{facts[f'custom_cfg {folder}']}"
    if not re.search(r"^\s*blscfg\b", menu, re.MULTILINE):
        return running_entry(menu, state) is not None
    entries = map(read_entry, facts.under("entry /boot/loader/entries/").values())
    return running_kernel_path(state) in [without_device(path) for each in entries for path in each["linux"]]
