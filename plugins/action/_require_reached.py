"""Fail if a task of the role that has just run did not reach the host."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.unreached import take_unreached
from bootmatrix.util.errors import BootmatrixError

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _requires_connection = False

    def step(self, assignment: Assignment) -> Result:
        if (cause := take_unreached(assignment.work, self.host_name)) is not None:
            raise BootmatrixError(f"a task of its role did not reach the host: {cause}")
        return {}
