"""GRUB with its entries in grub.cfg: Debian, Ubuntu, and any other that is not more specific."""

from bootmatrix.host.remote.scripts import Sections
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.grub import Grub, inspect_grub
from bootmatrix.targets.linux.boot_methods.grub_menu import running_entry, sibling_entries
from bootmatrix.targets.linux.boot_methods.interface import Inspection


def inspect(facts: Sections, state: ObservedState) -> Inspection[Grub] | None:
    if not facts["grub_folder"]:
        return None
    menu = f"{facts['grub_cfg']}\n{facts['custom_cfg']}"
    entry = running_entry(menu, state)
    return inspect_grub("GRUB", facts, state, entry, sibling_entries(menu, entry))
