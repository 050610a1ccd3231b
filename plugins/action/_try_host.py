"""One host's step in a try: `claim` it, or copy the user's `scripts` to it."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.preparation import install_scripts
from bootmatrix.sweep.trying import claim_for_try
from bootmatrix.sweep.vms import install_for_vms, stage_for_vms

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    def step(self, assignment: Assignment) -> Result:
        is_claim = self.argument("step") == "claim"
        if is_claim:
            claim_for_try(assignment, self.host)
        elif assignment.visit:
            install_scripts(assignment, self.host)
            install_for_vms(assignment, self.host)
            stage_for_vms(assignment, self.host, assignment.visit.home)
        names = [name for name in assignment.roles if name not in assignment.record.install_problems]
        return {
            "changed": True,
            "workloads": self.workload_items(assignment, names),
            "progress": {"status": "installing workloads" if is_claim else "running workloads"},
        }
