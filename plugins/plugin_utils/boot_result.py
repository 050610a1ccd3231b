"""Recording a boot, and what its task then tells the playbook and the user."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.boots import record_boot
from bootmatrix.sweep.pacing import review
from bootmatrix.sweep.progress import boot_summary, next_step, went_well

from .actions import Result


def end_boot(assignment: Assignment) -> Result:
    boot = record_boot(assignment)
    progress = {"event" if went_well(boot) else "problem": boot_summary(boot)}
    if assignment.unsafe:
        return {"failed": True, "msg": f"given up: {assignment.unsafe}", "progress": progress}
    review(assignment)
    is_over = bool(assignment.record.dropped) and not assignment.pending
    return {"is_over": is_over, "progress": progress | {"status": next_step(assignment)}}
