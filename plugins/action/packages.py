"""Install a workload's packages, also on a host with no route to a mirror."""

from bootmatrix.lab.claims import under_claim
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.workloads.packages import install_packages

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _VALID_ARGS = frozenset({"names"})

    def step(self, assignment: Assignment) -> Result:
        names = self.argument("names")
        shell = under_claim(self.host, assignment.claim).shell
        installed = install_packages(shell, [names] if isinstance(names, str) else names)
        assignment.note_tool(self.workload_name, installed.version)
        return {"changed": installed.changed, "version": installed.version}
