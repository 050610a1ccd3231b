"""Wait until no other host of the sweep needs this one or its peer, or `end` such a turn."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.turns import end_turn, take_turn

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _requires_connection = False

    def step(self, assignment: Assignment) -> Result:
        if self.argument("end", False):
            end_turn(assignment)
        else:
            take_turn(assignment, self.say)
        return {}
