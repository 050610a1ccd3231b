"""Require that a workload's own tasks left the machine in the state that its boot proved."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.measuring import check_after_tasks

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    def step(self, assignment: Assignment) -> Result:
        check_after_tasks(assignment, self.host, self.workload_name)
        return {}
