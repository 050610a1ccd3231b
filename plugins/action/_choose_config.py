"""Find the config that a host is to be held in."""

from functools import partial
from pathlib import Path

from bootmatrix.experiment.file.config_search import find_config
from bootmatrix.experiment.inventory import select_hosts, supplied_values
from bootmatrix.util.errors import InputError

from ..plugin_utils.actions import Result, WholeRunAction


class ActionModule(WholeRunAction):
    def act(self) -> Result:
        name = str(self.argument("config"))
        hosts = select_hosts(self.inventory)
        supply = partial(supplied_values, inventory=self.inventory, hosts=hosts)
        config = find_config(name, str(self.argument("experiment")), Path.cwd(), supply)
        for host in hosts:
            if reason := config.why_not_on(self.inventory.settings(host).system):
                raise InputError(f"the config '{name}' cannot be held on {host}: it is {reason}.")
            if not all(host in self.inventory.match(pattern) for pattern in config.only):
                raise InputError(
                    f"the config '{name}' is only for {' and '.join(config.only)}, not for {host}."
                )
        config.fetch([config])
        return {"config": config.model_dump(mode="json")}
