"""Reboot a host into its next config, and prove the state."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.boots import begin_boot

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    def step(self, assignment: Assignment) -> Result:
        if self.argument("number") in assignment.record.dropped:
            return {"is_dropped": True, "workloads": []}
        workloads = begin_boot(assignment, self.host, self.argument("number"))
        # Each names its host: Ansible merges includes that are equal, which reorders a host's loop.
        items = [{"host": self.host_name} | item for item in self.workload_items(assignment, workloads)]
        return {"changed": True, "workloads": items}
