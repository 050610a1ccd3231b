"""Finding the running kernel's entry in a grub.cfg."""

import re
from collections.abc import Iterator

from bootmatrix.mitigations.linux.cmdline import split_arguments
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.grub_entry import GrubEntry

_ENTRY = re.compile(r"^[ \t]*menuentry\b[^\n]*\{[ \t]*\n(.*?)^[ \t]*\}", re.MULTILINE | re.DOTALL)
_KERNEL = re.compile(r"(linux(?:16|efi)?)\s+(\S+)(.*)")
_INITRD = re.compile(r"initrd(?:16|efi)?\s")
# These would leave traces of a test boot in grubenv, or announce the wrong thing.
_LEFT_OUT = re.compile(r"echo\b|.*\b(recordfail|savedefault|initrdfail)\b")
_RECOVERY = {"single", "recovery", "rescue", "systemd.unit=rescue.target"}


def running_kernel_path(state: ObservedState) -> str | None:
    """As GRUB reported it. None if another loader started this kernel."""
    for argument in split_arguments(state.cmdline):
        if argument.startswith("BOOT_IMAGE="):
            return without_device(argument.removeprefix("BOOT_IMAGE="))
    return None


def without_device(path: str) -> str:
    return re.sub(r"^\(.*?\)", "", path.strip("'\""))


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
    """Those that find their files as the running one does, which another system's entries do not."""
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
