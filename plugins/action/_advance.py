"""Take a boot as far as it can go without Ansible's tasks."""

import gc

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.pacing import review
from bootmatrix.sweep.progress import boot_summary, next_step, went_well
from bootmatrix.sweep.steps import advance

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    def step(self, assignment: Assignment) -> Result:
        number = self.argument("number")
        if number in assignment.record.dropped:
            return {"is_over": False, "tasks": []}
        if assignment.is_bisection and assignment.boot is None:
            # Only here, since it loads large libraries.
            from bootmatrix.sweep.bisection.on_host import plan_next_boots

            plan_next_boots(assignment, self.host)
            if not assignment.pending:
                return {"is_over": True, "tasks": [], "progress": {"status": "going home"}}
        # A worker can live on for many boots, and would grow by the garbage of each.
        gc.collect()
        boot = advance(assignment, self.host, number)
        planned = {"number": number} | assignment.plan.boots[number - 1].model_dump()
        if boot is None:
            tasks = [self.step_item(assignment, step) for step in assignment.steps if not step.script]
            return {"changed": True, "is_over": False, "tasks": tasks, "boot": planned}
        progress = {"event" if went_well(boot) else "problem": boot_summary(boot)}
        if assignment.unsafe:
            return {"failed": True, "msg": f"given up: {assignment.unsafe}", "progress": progress}
        review(assignment)
        is_over = bool(assignment.record.dropped) and not assignment.pending
        progress["status"] = next_step(assignment)
        return {"changed": True, "is_over": is_over, "tasks": [], "boot": planned, "progress": progress}
