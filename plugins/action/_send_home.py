"""End a host's part in a sweep: back to the default entry, with nothing of ours left."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.preparation import send_home
from bootmatrix.sweep.trying import end_try

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    def step(self, assignment: Assignment) -> Result:
        if not assignment.is_claimed:
            return {"progress": {"status": "not changed"}, "hooks": []}
        if assignment.is_try:
            end_try(assignment, self.host)
            problem = assignment.record.restore_problem
            return {"progress": {"problem": problem} if problem else {"status": "released"}, "hooks": []}
        send_home(assignment, self.host, may_ask=self.argument("may_ask", True))
        if problem := assignment.record.restore_problem:
            return {"progress": {"problem": problem, "status": "NOT HOME"}, "hooks": []}
        done = len(assignment.plan.boots) - len(assignment.pending) - len(assignment.record.dropped)
        return {
            "changed": True,
            "hooks": self.hook_items(assignment, "after_sweep"),
            "progress": {"status": f"home, after {done} of {len(assignment.plan.boots)} boots"},
        }
