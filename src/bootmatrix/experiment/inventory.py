"""The hosts and variables that an inventory gives. Being in the group `lab` is the consent to reboots."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

from bootmatrix.experiment.model import Experiment
from bootmatrix.experiment.plan import Plan
from bootmatrix.host.settings import VARIABLE_PREFIX, HostSettings
from bootmatrix.util.errors import InputError
from bootmatrix.util.spelling import suggest

LAB = "lab"


class Inventory(Protocol):
    @property
    def limit(self) -> str:
        """Returns the pattern of `--limit`, or nothing."""

    @property
    def within_limit(self) -> list[str]: ...

    @property
    def names(self) -> list[str]:
        """Returns the names of all groups and hosts."""

    def match(self, pattern: str) -> list[str]:
        """Returns the hosts that a pattern stands for, whatever the limit."""

    def named_by(self, pattern: str) -> list[str]:
        """Returns the parts of a pattern that add hosts, without those that exclude or intersect."""

    def settings(self, host: str) -> HostSettings: ...


class NoHostsError(InputError):
    """Having no hosts is a mistake, unless the inventory is a slice of a larger one."""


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


def peer_of(inventory: Inventory, host: str) -> str:
    """Returns "" for a host that has none."""
    settings = inventory.settings(host)
    if not (peer := settings.peer) or settings.system != "linux":
        return ""
    lab, opening = inventory.match(LAB), f"in the inventory, for {host}: bootmatrix_peer names"
    if peer == host:
        raise InputError(f"{opening} the host itself. Name another.")
    if peer not in lab:
        remedy = (
            f"Add it to {LAB}, where it may be claimed." if peer in inventory.names else suggest(peer, lab)
        )
        raise InputError(f"{opening} '{peer}', which is no host of the group {LAB}. {remedy}")
    if inventory.settings(peer).system != "linux":
        raise InputError(f"{opening} {peer}, which does not run Linux. Name another.")
    return peer


def supplied_values(names: Collection[str], inventory: Inventory, hosts: Sequence[str]) -> dict[str, Any]:
    found: dict[str, tuple[str, Any]] = {}
    for host in hosts:
        for name, value in inventory.settings(host).variables.items():
            if name in names and not _is_text(value):
                raise InputError(
                    f"in the inventory, for {host}: put {VARIABLE_PREFIX}{name} in quotes. "
                    "Without them, Ansible reads 1.80 as 1.8 and 0402 as 258."
                )
            first, agreed = found.setdefault(name, (host, value))
            if name in names and value != agreed:
                raise InputError(
                    f"{first} and {host} differ in {VARIABLE_PREFIX}{name}, and a sweep takes one value. "
                    "Make them agree, or run the hosts apart with --limit."
                )
    return {name: value for name, (_, value) in found.items() if name in names}


def _is_text(value: object) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_text, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str)


def what_is_missing(experiment: Experiment, plan: Plan) -> str:
    """Returns "" if nothing is missing. A variable of configs that no host boots is not needed."""
    booted = {boot.config for host in plan.hosts.values() for boot in host.boots}
    lines = [
        f"  {name}: {variable.about}".rstrip(": ")
        for name, variable in experiment.variables.items()
        if variable.is_missing and variable.is_needed_with(booted)
    ]
    if not lines:
        return ""
    remedy = f"Give each with --set NAME=VALUE, or as {VARIABLE_PREFIX}NAME in the inventory or with -e."
    return "\n".join([f"{experiment.name} cannot run until the lab supplies:", *lines, remedy])


def require_supplied(experiment: Experiment, plan: Plan) -> None:
    if missing := what_is_missing(experiment, plan):
        raise InputError(missing)
