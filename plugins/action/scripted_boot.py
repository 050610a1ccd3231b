"""A whole boot in one step, where every workload is only a script."""

import gc

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.scripted import boot_and_measure

from ..plugin_utils.actions import Result, SweepStep
from ..plugin_utils.boot_result import end_boot


class ActionModule(SweepStep):
    def step(self, assignment: Assignment) -> Result:
        if self.argument("number") in assignment.record.dropped:
            return {"is_over": False}
        # The worker lives on for many boots, and would grow by the garbage of each.
        gc.collect()
        boot_and_measure(assignment, self.host, self.argument("number"))
        return {"changed": True} | end_boot(assignment)
