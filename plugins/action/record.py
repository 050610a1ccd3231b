"""Write a boot to the host's journal."""

from bootmatrix.sweep.assignment import Assignment

from ..plugin_utils.actions import Result, SweepStep
from ..plugin_utils.boot_result import end_boot


class ActionModule(SweepStep):
    _requires_connection = False

    def step(self, assignment: Assignment) -> Result:
        return end_boot(assignment)
