"""The connection to a host, and the reading of what scripts print there."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, Protocol

from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable
from bootmatrix.util.waiting import waiting

HOST_FOLDER = "/var/lib/bootmatrix"
"""A host keeps our programs and scratch files here."""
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
    """It holds standard output and standard error together, with `\\n` line ends."""


class Shell(Protocol):
    def run(self, script: str, /, time_limit: float) -> Reply:
        """Runs POSIX shell as root in one round trip, under `LC_ALL=C` and with no standard input.

        On Windows it is PowerShell 5.1 as an administrator, and the status is 1 if the script threw.
        """

    def put(self, source: Path, destination: str) -> None:
        """Copies a file from the controller into a folder that exists. Root owns the copy."""

    def disconnect(self) -> None:
        """Drops the connection, so that the next call opens a new one."""


_SECTION = re.compile(r"^@@bootmatrix (.+)\n?", re.MULTILINE)


class Sections(dict[str, str]):
    """Holds a script's output by section. A section that was not printed is empty."""

    def __missing__(self, name: str) -> str:
        return ""

    def under(self, prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): text for name, text in self.items() if name.startswith(prefix)}


def run_script(shell: Shell, text: str, time_limit: float, purpose: str) -> Sections:
    with waiting(f"to {purpose}", time_limit):
        reply = shell.run(text, time_limit)
    if reply.status:
        reason = " ".join(_SECTION.split(reply.output)[-1].strip().splitlines()[-3:])
        raise BootmatrixError(f"could not {purpose}: {reason or f'exit status {reply.status}'}")
    return read_sections(reply.output)


def read_sections(output: str) -> Sections:
    _, *parts = _SECTION.split(output)
    return Sections(zip(parts[::2], (text.strip() for text in parts[1::2]), strict=True))


_LONGEST_LINE = 300


def last_words(output: str, count: int = 3) -> str:
    """Returns the end of a program's output, as one line that is safe to show."""
    lines = [line.strip()[:_LONGEST_LINE] for line in output.splitlines() if line.strip()]
    return printable(" | ".join(lines[-count:]).expandtabs(1)) or "no output"


@cache
def script_text(file: Path) -> str:
    """Returns a script without its comments, which a host has no use for."""
    lines = file.read_text(encoding="utf-8").splitlines(keepends=True)
    return "".join(line for line in lines if not line.lstrip().startswith("# "))


def read_fields(text: str) -> Sections:
    """Reads `NAME: VALUE` lines. Of a name that is repeated, the last value counts."""
    lines = (line.partition(":") for line in text.split("\n"))
    return Sections((name.strip(), value.strip()) for name, colon, value in lines if colon)
