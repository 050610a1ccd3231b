"""Build a workload's own C program on the controller, and put it on the host."""

from bootmatrix.host.claims import under_claim
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.workloads.program import install_program

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _VALID_ARGS = frozenset({"source", "windows"})

    def step(self, assignment: Assignment) -> Result:
        if not self.host.is_windows and self._task.args.keys() == {"windows"}:
            return {}
        source = self.role_file(
            "windows" if self.host.is_windows and "windows" in self._task.args else "source"
        )
        shell = under_claim(self.host, assignment.claim).shell
        installed = install_program(shell, source, self.settings.system)
        assignment.note_tool(self.workload_name, installed.version)
        return {"changed": installed.changed, "version": installed.version}
