"""What a host is doing, in words."""

import statistics
from datetime import datetime, timedelta

from bootmatrix.results.records import BootRecord
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.util.durations import duration


def next_step(assignment: Assignment) -> str:
    if assignment.is_bisection and not assignment.unsafe:
        return "searching"
    if not assignment.pending or assignment.unsafe:
        return "going home"
    number, total = assignment.pending[0], len(assignment.plan.boots)
    planned = assignment.plan.boots[number - 1]
    left = duration(seconds_left(assignment))
    about = "at most" if assignment.plan.limits and assignment.plan.limits.precision else "about"
    return f"boot {number}/{total}, {planned.config}, round {planned.round}, {about} {left} left"


def expected_end(assignment: Assignment) -> datetime | None:
    seconds = seconds_left(assignment)
    return assignment.now() + timedelta(seconds=seconds) if seconds and not assignment.is_bisection else None


def seconds_left(assignment: Assignment) -> float:
    planned = assignment.plan.estimated_seconds / max(len(assignment.plan.boots), 1)
    return statistics.fmean(assignment.boot_seconds or [planned]) * len(assignment.pending)


def boot_summary(boot: BootRecord) -> str:
    name = f"boot {boot.number} ({boot.config})"
    if boot.outcome != "ok":
        return f"{name} {boot.outcome}: {boot.cause}"
    faults = [
        f"{key} {each.outcome}: {each.cause}" for key, each in boot.workloads.items() if each.outcome != "ok"
    ]
    faults += [f"{key}: {problem}" for key, each in boot.workloads.items() for problem in each.problems[:3]]
    faults += [f"disturbed by {', '.join(boot.disturbed_by)}"] * bool(boot.disturbed_by)
    return "; ".join([f"{name} verified and measured in {duration(boot.seconds)}", *faults])


def went_well(boot: BootRecord) -> bool:
    is_whole = boot.outcome == "ok" and all(
        each.outcome == "ok" and not each.problems for each in boot.workloads.values()
    )
    return is_whole or not boot.applies
