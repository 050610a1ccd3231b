"""Boots whose workloads are only scripts. One worker takes a host through many of them.

Ansible forks for each task, and a boot's dozen forks would cost the controller more than all else.
"""

from itertools import groupby

from bootmatrix.host.host import Host
from bootmatrix.host.recovery import HostLostError
from bootmatrix.host.shell import System
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.boots import begin_boot
from bootmatrix.sweep.measuring import fail_workload, measure_workload
from bootmatrix.util.textfile import read_text
from bootmatrix.workloads.role_tasks import only_script


def find_scripts(assignment: Assignment, system: System) -> None:
    found = {name: only_script(role.path, system) for name, role in assignment.roles.items()}
    assignment.scripts = {name: script for name, script in found.items() if script}


def stretches(assignment: Assignment) -> list[list[int]]:
    """The boots that each worker takes. There are none if a workload has tasks of its own."""
    if not assignment.pending or assignment.roles.keys() - assignment.scripts.keys():
        return []
    plan = assignment.plan
    if not (plan.limits and plan.limits.precision):
        return [assignment.pending]
    # The statistics after each round load large libraries, whose memory only the worker's end gives back.
    rounds = groupby(assignment.pending, lambda number: plan.boots[number - 1].round)
    return [list(numbers) for _, numbers in rounds]


def boot_and_measure(assignment: Assignment, host: Host, number: int) -> None:
    for name in begin_boot(assignment, host, number):
        # An interruption ends the worker at once, and the way home begins from this file.
        assignment.save()
        try:
            measure_workload(assignment, host, name, read_text(assignment.scripts[name]))
        except Exception as error:
            # As when a role's task fails: whatever the cause, it costs only this workload's samples.
            assignment.is_lost |= isinstance(error, HostLostError)
            fail_workload(assignment, name, " ".join(str(error).split()) or type(error).__name__)
