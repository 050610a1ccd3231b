"""The order of a boot's steps: prove it, run its hooks and workloads, and record it.

Ansible forks for each task, and a boot's dozen forks would cost the controller more than all else. So a
workload that is only a script runs here, and the playbook is asked only for steps that have tasks.
"""

from itertools import groupby

from bootmatrix.host.host import Host
from bootmatrix.host.recovery import HostLostError
from bootmatrix.results.records import BootRecord
from bootmatrix.sweep import boots, explaining, measuring
from bootmatrix.sweep.assignment import Assignment, Step
from bootmatrix.util.textfile import read_text


def advance(assignment: Assignment, host: Host, number: int) -> BootRecord | None:
    """Returns the boot once it is recorded.

    Until then, the playbook runs the tasks of the first of `assignment.steps`, and calls this again.
    """
    if assignment.boot is None or assignment.boot.number != number:
        assignment.steps = _steps(assignment, boots.begin_boot(assignment, host, number))
    elif not ((done := assignment.steps.pop(0)).hook or done.is_under_perf):
        measuring.check_after_tasks(assignment, host, done.name)
    while (step := _next_step(assignment)) and step.script:
        # An interruption ends the worker at once, and the way home begins from this file.
        assignment.save()
        name = assignment.steps.pop(0).name
        try:
            run_workload(assignment, host, name, read_text(step.script))
        except Exception as error:
            # As when a role's task fails, any cause costs only this workload's samples.
            assignment.is_lost |= isinstance(error, HostLostError)
            measuring.fail_workload(assignment, name, " ".join(str(error).split()) or type(error).__name__)
    return None if assignment.steps and not assignment.boot_is_over else boots.record_boot(assignment)


def run_workload(assignment: Assignment, host: Host, name: str, role_script: str) -> None:
    if not assignment.is_under_perf:
        measuring.measure_workload(assignment, host, name, role_script)
    elif explaining.is_due(assignment, name):
        explaining.explain_workload(assignment, host, name, role_script)


def _next_step(assignment: Assignment) -> Step | None:
    step = assignment.steps[0] if assignment.steps and not assignment.boot_is_over else None
    assignment.is_under_perf = bool(step and step.is_under_perf)
    return step


def batches(assignment: Assignment, numbers: list[int]) -> list[list[int]]:
    """Returns the boots that each worker takes in one task. There are none if any step has tasks."""
    if not numbers or not all(step.script for step in _steps(assignment, list(assignment.roles))):
        return []
    plan = assignment.plan
    if not (plan.limits and plan.limits.precision):
        return [numbers]
    # The statistics after each round load large libraries, whose memory only the worker's end gives back.
    rounds = groupby(numbers, lambda number: plan.boots[number - 1].round)
    return [list(of_round) for _, of_round in rounds]


def hook_steps(assignment: Assignment, moment: str) -> list[Step]:
    return [Step(name=moment, hook=file) for file in assignment.hooks.get(moment, [])]


def _steps(assignment: Assignment, workloads: list[str]) -> list[Step]:
    """A boot that was not proved has no workloads, and so no hooks either."""
    if not workloads:
        return []
    measured = [Step(name=name, script=assignment.scripts.get(name)) for name in workloads]
    # perf comes after all timed runs, since what it leaves in the kernel and the caches could move them.
    explained = (step for step in measured if assignment.explains(step.name) and not assignment.why_no_perf)
    measured += [step.model_copy(update={"is_under_perf": True}) for step in explained]
    return [*hook_steps(assignment, "after_boot"), *measured, *hook_steps(assignment, "after_workloads")]
