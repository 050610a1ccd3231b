"""Survey a host and claim it for the sweep."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.preparation import claim_and_survey

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    def step(self, assignment: Assignment) -> Result:
        claim_and_survey(assignment, self.host)
        return {
            "changed": True,
            # They name no host, so that Ansible loads a role once for many. Their order does not matter.
            "workloads": self.workload_items(assignment, list(assignment.roles)),
            "hooks": self.hook_items(assignment, "before_sweep"),
            "progress": {"status": "installing workloads"},
        }
