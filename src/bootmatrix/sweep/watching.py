"""Holding each workload to the state that its boot proved, and naming the one that changed it."""

from itertools import pairwise

from bootmatrix.axes.config import Config
from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.live_changes import changes_between
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.boots import current_boot
from bootmatrix.util.quoting import printable
from bootmatrix.workloads.measure import StateReading, run_label

REMEDY = "Make such a change in a config, where it is proved, or stop the service that makes it"


def state_script(assignment: Assignment) -> str:
    visit = assignment.visit
    return visit.target.live_script() + Config.observing_script(visit) if visit else ""


def judge_runs(assignment: Assignment, name: str, readings: list[StateReading]) -> str:
    """Returns the first change, or nothing. The last reading decides whether later workloads may run."""
    causes = [
        f"{_culprit(assignment, name, reading.after_run)}: {changes}"
        if (changes := _changes(assignment, reading.sections))
        else ""
        for reading in readings
    ]
    if causes:
        assignment.state_change = causes[-1]
    return next(filter(None, causes), "") or _undone_hotplug(name, readings)


def judge_tasks(assignment: Assignment, name: str, sections: Sections) -> str:
    """Takes a reading after a role's last task. Returns a change that was not known before, or nothing."""
    if not (changes := _changes(assignment, sections)):
        assignment.state_change = ""
    elif not assignment.state_change.endswith(changes):
        assignment.state_change = f"the machine changed during the tasks of {name}: {changes}"
        return assignment.state_change
    return ""


def _changes(assignment: Assignment, sections: Sections) -> str:
    boot = current_boot(assignment)
    proved, asked, visit = boot.observed, boot.requested, assignment.visit
    if proved is None or visit is None:
        return ""
    changes = visit.target.live_changes(proved, sections, asked.cmdline, asked.expect)
    changes = changes or changes_between(proved.settings, Config.observe(visit, sections))
    return printable("; ".join(changes))


def _culprit(assignment: Assignment, name: str, after_run: int | None) -> str:
    if after_run is not None:
        return f"the machine changed during {run_label(after_run)} of {name}"
    if name not in assignment.scripts:
        return f"the machine changed during the tasks of {name}"
    earlier = list(current_boot(assignment).workloads)
    return f"the machine changed after {f'the end of {earlier[-1]}' if earlier else 'the boot was proved'}"


def _undone_hotplug(name: str, readings: list[StateReading]) -> str:
    """A timed run can take CPUs offline and bring them back before the state is read."""
    for earlier, later in pairwise(readings):
        if later.after_run and earlier.sections["hotplug"] != later.sections["hotplug"]:
            run = run_label(later.after_run)
            return f"the machine changed during {run} of {name}: CPUs went offline and came back"
    return ""
