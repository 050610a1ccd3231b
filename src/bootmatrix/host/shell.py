"""All that the product needs from a connection to a host."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from bootmatrix.util.errors import BootmatrixError

HOST_FOLDER = "/var/lib/bootmatrix"
"""Where a host keeps our programs and scratch files."""
WINDOWS_FOLDER = r"C:\ProgramData\bootmatrix"

System = Literal["linux", "windows"]


class ConnectionLostError(BootmatrixError):
    """The host could not be reached, went away, or did not answer within the time limit."""


class NoPrivilegeError(ConnectionLostError):
    """The host answered, but would not run a script as root."""


class ModuleError(BootmatrixError):
    """An Ansible module ran on the host, and failed."""


RunModule = Callable[[str, Mapping[str, object], float], Mapping[str, object]]
"""Takes a module's name, its arguments and a time limit."""


@dataclass(frozen=True)
class Reply:
    status: int
    output: str
    """Standard output and standard error together, with `\\n` line ends."""


class Shell(Protocol):
    def run(self, script: str, /, time_limit: float) -> Reply:
        """Run POSIX shell as root in one round trip, under `LC_ALL=C` and with no standard input.

        On Windows it is PowerShell 5.1 as an administrator, and the status is 1 if the script threw.
        """

    def put(self, source: Path, destination: str) -> None:
        """Copy a file from the controller into a folder that exists. Root owns the copy."""

    def disconnect(self) -> None:
        """Drop the connection, so that the next call opens a new one."""
