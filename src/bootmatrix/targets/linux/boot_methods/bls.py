"""Fedora and RHEL, whose GRUB reads one file for each entry.

The running kernel's file is cloned into custom.cfg and not beside it, where it could sort first and become
the default, and where grub2-mkconfig would rewrite its options.
"""

import posixpath
import re

from bootmatrix.host.remote.scripts import Sections
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.entry_files import read_entry
from bootmatrix.targets.linux.boot_methods.grub import Grub, inspect_grub
from bootmatrix.targets.linux.boot_methods.grub_entry import GrubEntry, quote
from bootmatrix.targets.linux.boot_methods.grub_menu import running_kernel_path, without_device
from bootmatrix.targets.linux.boot_methods.grub_preflight import grubenv
from bootmatrix.targets.linux.boot_methods.interface import Inspection

_PREPARATION = ["load_video", "set gfxpayload=keep", "insmod gzio"]


def inspect(facts: Sections, state: ObservedState) -> Inspection[Grub] | None:
    if not re.search(r"^\s*blscfg\b", facts["grub_cfg"], re.MULTILINE):
        return None
    files = map(read_entry, facts.under("entry /boot/loader/entries/").values())
    entries = [_as_grub_entry(file, grubenv(facts)) for file in files if file["linux"]]
    running = (each for each in entries if without_device(each.files.kernel) == running_kernel_path(state))
    return inspect_grub("GRUB (BLS)", facts, state, next(running, None), entries)


def _as_grub_entry(file: dict[str, list[str]], variables: dict[str, str]) -> GrubEntry:
    images = _initrd_images(" ".join(file["initrd"]), variables)
    return GrubEntry(
        preparation=_PREPARATION,
        kernel=f"linux {quote(file['linux'][0])}",
        initrd=" ".join(["initrd", *map(quote, images)]) if images else "",
    )


def _initrd_images(listed: str, variables: dict[str, str]) -> list[str]:
    images = re.sub(r"\$\{?(\w+)\}?", lambda name: variables.get(name[1], ""), listed).split()
    folder = posixpath.dirname(images[0]) if images else "/"
    return [*(posixpath.join(folder, early) for early in variables.get("early_initrd", "").split()), *images]
