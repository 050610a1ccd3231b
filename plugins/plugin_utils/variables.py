"""Ansible's inventory and variables, as plain Python."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager, split_host_pattern
from ansible.parsing.dataloader import DataLoader

from bootmatrix.host.builder import VARIABLES, Builder
from bootmatrix.host.settings import PREFIX, HostSettings, read_settings
from bootmatrix.util.errors import InputError

from .values import plain


def is_windows(connection: object, shell_type: object) -> bool:
    """Takes the values of `ansible_connection` and `ansible_shell_type`."""
    return str(connection).rpartition(".")[2] in ("winrm", "psrp") or str(shell_type).rpartition(".")[2] in (
        "cmd",
        "powershell",
    )


def settings_from(host: str, names: Collection[str], value_of: Callable[[str], object]) -> HostSettings:
    own = {name: value_of(name) for name in names if name.startswith(PREFIX)}
    how = (value_of(name) if name in names else "" for name in ("ansible_connection", "ansible_shell_type"))
    if f"{PREFIX}system" in own:
        raise InputError(
            f"in the inventory, for {host}: remove {PREFIX}system. The connection tells a Windows host."
        )
    return read_settings(host, own | {f"{PREFIX}system": "windows" if is_windows(*how) else "linux"})


def settings_of(host: str, variables: Mapping[str, Any]) -> HostSettings:
    """Takes a host's entry in `hostvars`."""
    return settings_from(host, variables, lambda name: plain(variables[name]))


def builder_from(name: str, task_vars: Mapping[str, Any]) -> Builder:
    if name not in task_vars["groups"]["all"]:
        return Builder(
            problem=f"bootmatrix_builder names '{name}', which is no host of the inventory. Add it"
        )
    if name in task_vars["ansible_play_hosts_all"] and name in task_vars["groups"].get("lab", ()):
        remedy = f"Name another, or leave it out with --limit '!{name}'"
        return Builder(problem=f"bootmatrix_builder names {name}, which a build would disturb. {remedy}")
    theirs = task_vars["hostvars"][name]
    return Builder.from_inventory(name, {key: plain(theirs[key]) for key in VARIABLES if key in theirs})


class AnsibleInventory:
    def __init__(self, loader: DataLoader, task_vars: Mapping[str, Any]) -> None:
        self._hostvars = task_vars["hostvars"]
        self.limit: str = plain(task_vars.get("ansible_limit") or "")
        self.within_limit: list[str] = plain(task_vars["ansible_play_hosts_all"])
        groups: dict[str, list[str]] = plain(task_vars["groups"])
        self.names = [*groups, *groups["all"]]
        # The play's own inventory is private to Ansible, and narrowed by --limit.
        self._manager = InventoryManager(loader, parse=False)
        for group, hosts in groups.items():
            self._manager.add_group(group)
            for host in hosts:
                self._manager.add_host(host, group)

    def match(self, pattern: str) -> list[str]:
        try:
            return [host.name for host in self._manager.get_hosts(pattern)]
        except AnsibleError as error:
            raise InputError(f"the host pattern '{pattern}' cannot be used: {error}") from error

    def named_by(self, pattern: str) -> list[str]:
        return [part for part in split_host_pattern(pattern) if part[0] not in "!&@"]

    def settings(self, host: str) -> HostSettings:
        try:
            return settings_of(host, self._hostvars[host])
        except AnsibleError as error:
            cause = str(error).rstrip(".")
            remedy = " Define it there, or pass the vault or the file that does." * ("is undefined" in cause)
            raise InputError(f"in the inventory, for {host}: {cause}.{remedy}") from error
