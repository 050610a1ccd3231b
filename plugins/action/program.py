"""Build a workload's own C program on the controller, and put it on the host."""

from bootmatrix.host.claims import under_claim
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.targets.survey import target_of
from bootmatrix.workloads.program import install_program

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _VALID_ARGS = frozenset({"source", "windows"})

    def step(self, assignment: Assignment) -> Result:
        given = [key for key in target_of(self.host).source_arguments if key in self._task.args]
        if self._task.args and not given:
            return {}
        source = self.role_file(given[0] if given else "source")
        shell = under_claim(self.host, assignment.claim).shell
        installed = install_program(shell, source, self.settings.system)
        assignment.note_tool(self.workload_name, installed.version)
        return {"changed": installed.changed, "version": installed.version}
