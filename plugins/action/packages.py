"""Install a workload's packages, also on a host with no route to a mirror. Nothing on Windows."""

from bootmatrix.host.claims import under_claim
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.targets.linux.packages import MANAGERS
from bootmatrix.targets.survey import target_of

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _VALID_ARGS = frozenset({"names", *MANAGERS})

    def step(self, assignment: Assignment) -> Result:
        names = self.argument("names")
        by_manager = {manager: self.argument(manager) for manager in MANAGERS if manager in self._task.args}
        shell = under_claim(self.host, assignment.claim).shell
        names = [names] if isinstance(names, str) else names
        installed = target_of(self.host).install_packages(shell, names, by_manager)
        if not (installed and installed.version):
            return {}
        assignment.note_tool(self.workload_name, installed.version)
        return {"changed": installed.changed, "version": installed.version}
