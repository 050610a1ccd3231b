"""Refuse an inventory or a limit that leaves no host of the lab, or names one outside it."""

from bootmatrix.experiment.inventory import select_hosts

from ..plugin_utils.actions import Result, WholeRunAction


class ActionModule(WholeRunAction):
    def act(self) -> Result:
        for host in select_hosts(self.inventory):
            self.inventory.settings(host)
        return {}
