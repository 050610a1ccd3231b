"""GRUB's menus: writing our entry, finding the running kernel's, and telling which menu a host boots from."""

import posixpath
import re
from collections.abc import Iterator
from typing import Self

from pydantic import BaseModel

from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.linux.cmdline import split_arguments, token_of
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.interface import BootFiles, read_entry, without_device

ENTRY_ID = "bootmatrix"
FLAG_FILE = "bootmatrix.env"
_FLAG = f'"(${{bootmatrix_partition}})/{FLAG_FILE}"'
# On btrfs, SUSE's GRUB can write only to a block that the file system reserves for it.
_SAVE_FAILURE = [
    'if [ "${env_block}" ]; then',
    '  save_env -f "${env_block}" bootmatrix_failed',
    "else",
    "  save_env bootmatrix_failed",
    "fi",
]

_LOADER_WORD = re.compile(r'"((?:\\.|[^"\\])*)"(?= |$)|([^ ]+)')


class Flag(BaseModel):
    """An environment block of our own on a plain FAT partition, for a GRUB that cannot write its own."""

    uuid: str
    file: str
    """Linux sees it here. It is empty where another menu's script looks after it."""

    def render(self) -> list[str]:
        """The entry is chosen only once the flag is cleared on the disk, so it can never be chosen twice."""
        return [
            "insmod part_gpt",
            "insmod part_msdos",
            "insmod fat",
            "set bootmatrix_next=",
            f"if search --no-floppy --fs-uuid --set=bootmatrix_partition {quote(self.uuid)}; then",
            f"  load_env -f {_FLAG} bootmatrix_next",
            "fi",
            'if [ "${bootmatrix_next}" = 1 ]; then',
            "  set bootmatrix_next=",
            f"  if save_env -f {_FLAG} bootmatrix_next; then",
            f"    set default={ENTRY_ID}",
            "  fi",
            "fi",
        ]


class GrubEntry(BaseModel):
    """Holds the lines of an entry that stay the same from one test boot to the next."""

    preparation: list[str]
    kernel: str
    """It holds the command and the kernel's path."""
    initrd: str = ""
    """It holds the whole line."""

    @property
    def files(self) -> BootFiles:
        return BootFiles(kernel=self.kernel.split(maxsplit=1)[1], initrds=self.initrd.split()[1:])

    def loading(self, files: BootFiles) -> Self:
        command = self.kernel.split()[0]
        initrd = " ".join([command.replace("linux", "initrd"), *files.initrds]) if files.initrds else ""
        return self.model_copy(update={"kernel": f"{command} {files.kernel}", "initrd": initrd})

    def render(self, cmdline: str, flag: Flag | None = None) -> str:
        load = " ".join([self.kernel, *map(quote, _grub_words(cmdline))])
        start = f"if {self.initrd}; then boot; fi" if self.initrd else "boot"
        body = [
            f"echo {quote(f'bootmatrix test boot {token_of(cmdline)}')}",
            *self.preparation,
            f"if {load}; then {start}; fi",
            # `fallback` takes only a number, which need not be the default entry. A reboot always is.
            "set bootmatrix_failed=1",
            *([f"save_env -f {_FLAG} bootmatrix_failed"] if flag else _SAVE_FAILURE),
            "reboot",
        ]
        return "\n".join(
            [
                *(flag.render() if flag else ()),
                # Unless it was asked for, the entry does not exist, so it can never become the default.
                f'if [ "${{default}}" = "{ENTRY_ID}" ]; then',
                "  set fallback=0",
                f"  menuentry 'bootmatrix test boot' --unrestricted --id {ENTRY_ID} {{",
                *(f"    {line}" for line in body),
                "  }",
                "fi",
            ]
        )


def _grub_words(cmdline: str) -> list[str]:
    """Returns the words from which GRUB builds this line. GRUB quotes spaces, and escapes `\\` and quotes."""
    return [
        re.sub(r"""\\([\\'"])""", r"\1", quoted or bare) for quoted, bare in _LOADER_WORD.findall(cmdline)
    ]


def quote(word: str) -> str:
    return "'" + word.replace("'", r"'\''") + "'"


_ENTRY = re.compile(r"^[ \t]*menuentry\b[^\n]*\{[ \t]*\n(.*?)^[ \t]*\}", re.MULTILINE | re.DOTALL)
_KERNEL = re.compile(r"(linux(?:16|efi)?)\s+(\S+)(.*)")
_INITRD = re.compile(r"initrd(?:16|efi)?\s")
# These would leave traces of a test boot in grubenv, or announce the wrong thing.
_LEFT_OUT = re.compile(r"echo\b|.*\b(recordfail|savedefault|initrdfail)\b")
_RECOVERY = {"single", "recovery", "rescue", "systemd.unit=rescue.target"}


def running_kernel_path(state: ObservedState) -> str | None:
    """Returns the path as GRUB reported it, or None if another loader started this kernel."""
    for argument in split_arguments(state.cmdline):
        if argument.startswith("BOOT_IMAGE="):
            return without_device(argument.removeprefix("BOOT_IMAGE="))
    return None


def running_entry(menu: str, state: ObservedState) -> GrubEntry | None:
    """Another system on the same disk can have a kernel of the same name, so the closest line wins."""
    running = set(split_arguments(state.cmdline))
    candidates = [
        (len(arguments & running), entry)
        for path, arguments, entry in _entries(menu)
        if path == running_kernel_path(state) and not arguments & _RECOVERY
    ]
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def sibling_entries(menu: str, running: GrubEntry | None) -> list[GrubEntry]:
    """Returns the entries that find their files as the running one does. Another system's do not."""
    return [
        entry
        for _, arguments, entry in _entries(menu)
        if running and _place(entry) == _place(running) and not arguments & _RECOVERY
    ]


def _place(entry: GrubEntry) -> tuple[str, list[str]]:
    searches = [line for line in entry.preparation if line.startswith(("search", "set root"))]
    return entry.files.beside_kernel("kernel"), searches


def _entries(menu: str) -> Iterator[tuple[str, set[str], GrubEntry]]:
    for body in _ENTRY.findall(menu):
        lines = [line.strip() for line in body.splitlines() if line.strip() and line.strip()[0] != "#"]
        for position, line in enumerate(lines):
            if kernel := _KERNEL.match(line):
                command, path, arguments = kernel.groups()
                entry = GrubEntry(
                    preparation=[each for each in lines[:position] if not _LEFT_OUT.match(each)],
                    kernel=f"{command} {path}",
                    initrd=next((each for each in lines[position:] if _INITRD.match(each)), "").rstrip(";"),
                )
                yield without_device(path), set(split_arguments(arguments)), entry
                break


_OF_A_FOLDER = ("grub_cfg", "custom_cfg", "grubenv", "grubenv_fs", "grubenv_abstraction")


def menu_folders(facts: Sections) -> list[str]:
    """A file that links make appear in several folders counts once."""
    files = facts.under("menu_file ")
    return [folder for folder, file in files.items() if folder == next(f for f in files if files[f] == file)]


def folders_in_use(facts: Sections, state: ObservedState) -> list[str]:
    """Returns the folders whose menu may have started this boot. Only exactly one is safe to use.

    RHEL 7 and 8 keep the menu on the EFI partition. Other systems keep it in /boot, and put a stub that leads
    to it on that partition, or build its place into GRUB. An earlier install can leave any of these behind.
    """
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
    """Returns the survey, with this folder's sections under their plain names."""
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
    if not reads_entry_files(menu):
        return running_entry(menu, state) is not None
    kernels = [without_device(path) for each in entry_files(facts) for path in each["linux"]]
    return running_kernel_path(state) in kernels


def reads_entry_files(menu: str) -> bool:
    return re.search(r"^\s*blscfg\b", menu, re.MULTILINE) is not None


def entry_files(facts: Sections) -> list[dict[str, list[str]]]:
    files = map(read_entry, facts.under("entry /boot/loader/entries/").values())
    return [file for file in files if file["linux"]]


def without_comments(text: str) -> str:
    return re.sub(r"^\s*#.*$", "", text, flags=re.MULTILINE)
