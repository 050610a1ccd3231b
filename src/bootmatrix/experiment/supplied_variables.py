"""The values that an inventory gives an experiment's variables, and those that a sweep lacks."""

from collections.abc import Collection, Sequence
from typing import Any

from bootmatrix.experiment.model import Experiment
from bootmatrix.experiment.plan import Plan
from bootmatrix.experiment.planning.selection import Inventory
from bootmatrix.host.settings import VARIABLE_PREFIX
from bootmatrix.util.errors import InputError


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
    """Empty if nothing is. A variable of configs that no host boots is not needed."""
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
