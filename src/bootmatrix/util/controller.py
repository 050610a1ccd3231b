"""Who and what this controller is."""

import getpass
import os
import socket
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from bootmatrix.util.processes import ProcessId


class Owner(BaseModel, frozen=True):
    """The ansible-playbook process that works on a host."""

    user: str
    controller: str
    machine_id: str
    boot_id: str
    pid_namespace: str
    process: ProcessId

    @classmethod
    def of(cls, pid: int) -> Self:
        namespace = Path("/proc/self/ns/pid")
        return cls(
            user=_user(),
            controller=socket.gethostname(),
            machine_id=_read("/etc/machine-id"),
            boot_id=controller_boot_id(),
            pid_namespace=str(namespace.readlink()) if namespace.exists() else "",
            process=ProcessId.of(pid),
        )

    def is_alive(self) -> bool | None:
        """Says whether the process still runs, or returns None where this controller cannot tell."""
        here = self.of(os.getpid())
        if (self.controller, self.machine_id) != (here.controller, here.machine_id):
            return None
        if self.boot_id != here.boot_id:
            return False
        return self.process.is_alive() if self.pid_namespace == here.pid_namespace else None

    def __str__(self) -> str:
        return f"{self.user}@{self.controller}"


def controller_boot_id() -> str:
    return _read("/proc/sys/kernel/random/boot_id")


def _read(file: str) -> str:
    try:
        return Path(file).read_text(encoding="ascii").strip()
    except OSError:
        return ""


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return str(os.getuid())
