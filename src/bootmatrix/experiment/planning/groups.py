"""Configs that cannot be interleaved, because the change between them is slow or needs a person."""

from collections.abc import Mapping
from dataclasses import dataclass

from bootmatrix.experiment.model import Bios, Config
from bootmatrix.host.settings import HostSettings


@dataclass(frozen=True)
class SlowChange:
    bios: Bios
    updates: tuple[str, ...]

    def __str__(self) -> str:
        return ", ".join([*[f"BIOS {self.bios}"] * bool(str(self.bios)), *self.updates])


def slow_change(config: Config, settings: HostSettings) -> SlowChange:
    """The part of a config that is not to change from one boot to the next."""
    bios = config.bios or Bios()
    updates = config.windows.updates if config.windows and settings.system == "windows" else []
    return SlowChange(
        bios if settings.sets_bios_by_hand else Bios(version=bios.version),
        tuple(sorted(f"{each.kb} {'present' if each.present else 'absent'}" for each in updates)),
    )


def in_order(changes: Mapping[str, SlowChange]) -> list[list[str]]:
    """Each group's configs. The host as it is comes first, and the groups of one BIOS version together."""
    versions = list(dict.fromkeys(["", *(change.bios.version for change in changes.values())]))

    def place(name: str) -> tuple[int, bool, bool]:
        change = changes[name]
        return versions.index(change.bios.version), bool(change.bios.attributes), bool(change.updates)

    groups: dict[str, list[str]] = {}
    for name in sorted(changes, key=place):
        groups.setdefault(str(changes[name]), []).append(name)
    return list(groups.values())


def most_flashes(changes: Mapping[str, SlowChange]) -> int:
    versions = {change.bios.version for change in changes.values() if change.bios.version}
    return len(versions) + 1 if versions else 0
