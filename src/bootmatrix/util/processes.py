"""Naming a process on the controller in a way that outlives the reuse of its id."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any, Self

import psutil
from pydantic import BaseModel


def uptime() -> float:
    """Seconds since the controller's boot. All its processes agree on it, whatever the clock is set to."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class ProcessId(BaseModel, frozen=True):
    pid: int
    started: float
    """The controller's `uptime` when the process started."""

    @classmethod
    def of(cls, pid: int) -> Self:
        # In this order, since psutil before 7.1 dates a process by the last boot time that it was asked for.
        booted = psutil.boot_time()
        return cls(pid=pid, started=psutil.Process(pid).create_time() - booted)

    def is_alive(self) -> bool:
        try:
            same = abs(self.of(self.pid).started - self.started) < 2
            return same and psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False


def run_captured(command: Sequence[str | Path], **options: Any) -> "subprocess.CompletedProcess[str]":
    """Runs a program with no input. Its `stdout` holds what it wrote to either stream."""
    return subprocess.run(
        command,
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=STDOUT,
        text=True,
        errors="replace",
        check=False,
        **options,
    )
