"""Ansible's inventory and variables, as plain Python."""

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager, split_host_pattern
from ansible.parsing.dataloader import DataLoader

from bootmatrix.errors import InputError
from bootmatrix.lab.settings import PREFIX, HostSettings, read_settings


def plain(value: object) -> Any:
    """Without Ansible's lazy containers and tagged or vaulted strings."""
    if isinstance(value, Mapping):
        return {str(key): plain(value[key]) for key in value}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if value is None or isinstance(value, bool | int | float) else "".join(str(value))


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
        variables = self._hostvars[host]
        try:
            own = {name: plain(variables[name]) for name in variables if name.startswith(PREFIX)}
        except AnsibleError as error:
            raise InputError(f"in the inventory, for {host}: {error}") from error
        return read_settings(host, own)
