"""Asks a person for a change, and waits for `bootmatrix continue`."""

import os
import shlex
import time
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from bootmatrix.axes.bios.model import DeclinedError, UnansweredError
from bootmatrix.host.claims import ClaimError
from bootmatrix.host.host import Host
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import InputError
from bootmatrix.util.processes import ProcessId
from bootmatrix.util.record_files import file_name, write_record
from bootmatrix.util.spelling import suggest

_POLL_SECONDS = 0.5


class ManualChange(BaseModel):
    host: str
    steps: list[str]
    waiter: ProcessId

    @property
    def lines(self) -> list[str]:
        command = f"bootmatrix continue {shlex.quote(self.host)}"
        steps = [*self.steps, f"Let the host boot, and run: {command}"]
        return [
            "waiting for a change by hand. The host is idle, and may be rebooted:",
            *(f"  {number}. {step}" for number, step in enumerate(steps, start=1)),
            f"  To go on without this change: {command} --skip",
        ]


class _Answer(BaseModel):
    is_done: bool


def wait_for_person(host: Host, steps: list[str]) -> None:
    change = ManualChange(host=host.name, steps=steps, waiter=ProcessId.of(os.getpid()))
    file, limit = _request_file(host.name), host.settings.bios.by_hand_timeout
    # This script does nothing but make the claim last as long as the wait.
    host.shell.run("", limit)
    host.shell.disconnect()
    # Two inventories can use one name, and an answer must not be taken for the other's.
    with FileLock(file.with_suffix(".lock")):
        _answer_file(host.name).unlink(missing_ok=True)
        write_record(file, change)
        try:
            for line in change.lines:
                host.say(line)
            answer = _wait(host.name, limit)
        finally:
            file.unlink(missing_ok=True)
            _answer_file(host.name).unlink(missing_ok=True)
    if not answer.is_done:
        raise DeclinedError


def waiting_changes() -> list[ManualChange]:
    changes = []
    for file in sorted(_folder().glob("*.json")):
        try:
            changes.append(ManualChange.model_validate_json(file.read_bytes()))
        except FileNotFoundError:
            continue
    return [change for change in changes if change.waiter.is_alive()]


def answer(host: str, *, is_done: bool) -> None:
    waiting = [change.host for change in waiting_changes()]
    if host not in waiting:
        remedy = suggest(host, waiting) if waiting else "Run this as the sweep's user, on its controller."
        raise InputError(f"no sweep waits for a change by hand on '{host}'. {remedy}")
    write_record(_answer_file(host), _Answer(is_done=is_done))


def _wait(host: str, limit: int) -> _Answer:
    playbook, deadline = os.getppid(), time.monotonic() + limit
    while not _answer_file(host).exists():
        # Ansible's workers outlive an ansible-playbook that is killed.
        if os.getppid() != playbook:
            raise ClaimError("the playbook that asked for a change by hand has ended")
        if time.monotonic() > deadline:
            raise UnansweredError(f"nobody made its change by hand in {limit} s")
        time.sleep(_POLL_SECONDS)
    return _Answer.model_validate_json(_answer_file(host).read_bytes())


def _folder() -> Path:
    folder = cache_folder() / "by-hand"
    folder.mkdir(exist_ok=True)
    return folder


def _request_file(host: str) -> Path:
    return _folder() / f"{file_name(host)}.json"


def _answer_file(host: str) -> Path:
    return _folder() / f"{file_name(host)}.answer"
