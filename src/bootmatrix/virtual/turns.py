"""Taking turns: sweeps work on at most one guest for each core, and never two sweeps on one guest."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock
from pydantic import RootModel

from bootmatrix.util.processes import ProcessId
from bootmatrix.util.record_files import write_record
from bootmatrix.virtual.guests import Guest, fleet_folder

_Turns = RootModel[dict[str, ProcessId]]


def take_turn(guest: Guest, sweep: ProcessId) -> bool:
    with _turns() as turns:
        if guest.name not in turns and len(turns) < len(os.sched_getaffinity(0)):
            turns[guest.name] = sweep
        return guest.name in turns and turns[guest.name].pid == sweep.pid


def wait_for_turn(guest: Guest, sweep: ProcessId) -> None:
    while not take_turn(guest, sweep):
        time.sleep(1)


def wait_for_core(guest: Guest, sweep: ProcessId) -> None:
    """As `wait_for_turn`, but a guest that another sweep is working on has its core already."""
    while not take_turn(guest, sweep):
        with _turns() as turns:
            if guest.name in turns:
                return
        time.sleep(1)


def end_turn(guest: Guest, sweep: ProcessId) -> None:
    with _turns() as turns:
        if guest.name in turns and turns[guest.name].pid == sweep.pid:
            del turns[guest.name]


@contextmanager
def _turns() -> Iterator[dict[str, ProcessId]]:
    file = fleet_folder() / "turns.json"
    with FileLock(file.with_suffix(".lock")):
        stored = _Turns.model_validate_json(file.read_bytes()).root if file.exists() else {}
        turns = {name: sweep for name, sweep in stored.items() if sweep.is_alive()}
        yield turns
        if turns != stored:
            write_record(file, _Turns(turns))
