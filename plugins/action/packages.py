"""Install a workload's packages, also on a host with no route to a mirror. Nothing on Windows."""

from bootmatrix.host.claims import under_claim
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.workloads.packages import MANAGERS, install_packages

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _VALID_ARGS = frozenset({"names", *MANAGERS})

    def step(self, assignment: Assignment) -> Result:
        if self.host.is_windows:
            return {}
        names = self.argument("names")
        by_manager = {manager: self.argument(manager) for manager in MANAGERS if manager in self._task.args}
        shell = under_claim(self.host, assignment.claim).shell
        installed = install_packages(shell, [names] if isinstance(names, str) else names, by_manager)
        assignment.note_tool(self.workload_name, installed.version)
        return {"changed": installed.changed, "version": installed.version}
