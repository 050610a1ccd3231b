"""Hosts of one sweep that need the same machine take turns.

A turn covers a host and its peer from the claim to the way home. Both are taken at once, so none deadlocks.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock
from pydantic import RootModel

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.util.processes import uptime
from bootmatrix.util.record_files import write_record

_Users = RootModel[dict[str, str]]
_HEAD_START = 10
"""A host that an interrupted sweep left away gets this long to begin first, since it cannot serve before."""


def take_turn(assignment: Assignment, say: Callable[[str], None]) -> None:
    host, peer, began = assignment.record.host, assignment.plan.peer, uptime()
    if peer and not assignment.is_try and assignment.folder.read_host(peer).away:
        time.sleep(_HEAD_START * (1 if assignment.record.away else 2))
    told: list[str] = []
    while others := _take(assignment, [host, *[peer] * bool(peer)]):
        if others != told:
            say(f"waiting for its turn, after {' and '.join(others)}")
        told = others
        assignment.require_owner()
        time.sleep(1)
    # The host's share of the budget leaves room for the turns of the others.
    if assignment.deadline is not None:
        assignment.deadline += uptime() - began


def end_turn(assignment: Assignment) -> None:
    with _users(assignment) as users:
        for machine in [machine for machine, user in users.items() if user == assignment.record.host]:
            del users[machine]


def _take(assignment: Assignment, machines: list[str]) -> list[str]:
    """Takes all the machines, or else none and returns the hosts that have some."""
    with _users(assignment) as users:
        if not (others := sorted({users[machine] for machine in machines if machine in users})):
            users |= dict.fromkeys(machines, assignment.record.host)
        return others


@contextmanager
def _users(assignment: Assignment) -> Iterator[dict[str, str]]:
    file = assignment.work / "turns"
    with FileLock(file.with_suffix(".lock")):
        stored = _Users.model_validate_json(file.read_bytes()).root if file.exists() else {}
        users = dict(stored)
        yield users
        if users != stored:
            write_record(file, _Users(users))
