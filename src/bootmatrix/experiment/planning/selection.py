"""Which hosts a command works on. Being in the group `lab` is the consent to reboot a host."""

from typing import Protocol

from bootmatrix.host.settings import HostSettings
from bootmatrix.util.errors import InputError
from bootmatrix.util.spelling import suggest

LAB = "lab"


class Inventory(Protocol):
    @property
    def limit(self) -> str:
        """The pattern of `--limit`, or nothing."""

    @property
    def within_limit(self) -> list[str]: ...

    @property
    def names(self) -> list[str]:
        """Of all groups and hosts."""

    def match(self, pattern: str) -> list[str]:
        """The hosts that a pattern stands for, whatever the limit."""

    def named_by(self, pattern: str) -> list[str]:
        """The parts of a pattern that add hosts, without those that exclude or intersect."""

    def settings(self, host: str) -> HostSettings: ...


class NoHostsError(InputError):
    """A mistake, unless the inventory is a slice of a larger one."""


def select_hosts(inventory: Inventory, pattern: str = LAB, may_be_slice: bool = False) -> list[str]:
    lab = set(inventory.match(LAB)) if LAB in inventory.names else set()
    if not lab:
        # AWX gives a slice every group, also those that have no host in it.
        raise (NoHostsError if LAB in inventory.names else InputError)(
            f"the inventory has no host in the group {LAB}. Put those that may be rebooted in it."
        )
    for part in [*inventory.named_by(pattern), *inventory.named_by(inventory.limit)]:
        matched = inventory.match(part)
        # The group's hosts that are in the lab can all be in other slices.
        if matched and lab.isdisjoint(matched) and (matched == [part] or not may_be_slice):
            raise InputError(
                f"'{part}' is outside the group {LAB}, and is refused. Add it to {LAB} if it may be rebooted."
            )
    wanted = [host for host in inventory.match(pattern) if host in lab]
    if not wanted:
        hint = "" if pattern in inventory.names and may_be_slice else suggest(pattern, inventory.names)
        raise NoHostsError(f"no host in the group {LAB} matches '{pattern}'. {hint}".rstrip())
    allowed = set(inventory.within_limit)
    if hosts := [host for host in wanted if host in allowed]:
        return hosts
    raise NoHostsError(
        f"--limit {inventory.limit} leaves none of {', '.join(wanted)}. Widen it, or change `hosts`."
    )
