"""Build a workload's own C program on the controller, and put it on the host."""

from bootmatrix.lab.claims import under_claim
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.workloads.program import install_program

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _VALID_ARGS = frozenset({"source"})

    def step(self, assignment: Assignment) -> Result:
        installed = install_program(under_claim(self.host, assignment.claim).shell, self.role_file("source"))
        assignment.note_tool(self.workload_name, installed.version)
        return {"changed": installed.changed, "version": installed.version}
