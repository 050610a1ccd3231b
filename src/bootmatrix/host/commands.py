"""Runs the inventory's commands on the controller, the one that reads a serial console among them."""

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass

from bootmatrix.host.settings import Command, HostSettings
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable

COMMAND_SECONDS = 300


@dataclass(frozen=True)
class Finished:
    status: int | None
    """It is None if the command was ended at its time limit."""
    output: str


def run_command(
    command: Command,
    settings: HostSettings,
    time_limit: float,
    stdin: str = "",
    variables: Mapping[str, str] | None = None,
) -> Finished:
    """Secrets travel in the environment or on stdin, never in arguments, and are blanked in the output."""
    try:
        process = subprocess.Popen(
            as_arguments(command),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment_of(settings) | dict(variables or {}),
            start_new_session=True,
        )
    except OSError as error:
        return Finished(127, f"{command[0]}: {error.strerror}")
    status: int | None = None
    try:
        output, _ = process.communicate(stdin.encode(), timeout=time_limit)
        status = process.returncode
    except subprocess.TimeoutExpired as expired:
        output = expired.output or b""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    return Finished(status, without_secrets(output.decode(errors="replace"), settings))


def as_arguments(command: Command) -> list[str]:
    return ["/bin/sh", "-c", command] if isinstance(command, str) else command


def environment_of(settings: HostSettings) -> dict[str, str]:
    return os.environ | {name: each.get_secret_value() for name, each in settings.command_environment.items()}


def require_success(finished: Finished, time_limit: float) -> None:
    if finished.status is None:
        raise BootmatrixError(f"it did not finish in {time_limit:.0f} s")
    if finished.status:
        last_line = finished.output.strip().rpartition("\n")[2]
        raise BootmatrixError(f"exit status {finished.status}: {last_line}")


def without_secrets(text: str, settings: HostSettings) -> str:
    for_power = (settings.power.redfish, settings.power.ipmi) if settings.power else ()
    controllers = (*for_power, settings.bios.redfish)
    secrets = [*settings.command_environment.values(), *(each.password for each in controllers if each)]
    for secret in sorted(filter(None, (each.get_secret_value() for each in secrets)), key=len, reverse=True):
        text = text.replace(secret, "********")
    return text


_TIME_LIMIT = 30
_KEPT_LINES = 200
_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|[c78])")
_FAULT = re.compile(r"Kernel panic - .*|error: file .* not found")


@dataclass(frozen=True)
class Console:
    end: str = ""
    fault: str = ""
    """This line names what went wrong. It is given only if it is sure to be from this boot."""


def read_console(settings: HostSettings, token: str) -> Console:
    if settings.console_command is None:
        return Console()
    text = _ESCAPE.sub("", run_command(settings.console_command, settings, _TIME_LIMIT).output)
    start = text.find(token)
    this_boot = text[text.rfind("\n", 0, start) + 1 :] if start >= 0 else ""
    lines = [
        printable(line.expandtabs().rstrip()) for line in (this_boot or text).splitlines() if line.strip()
    ]
    fault = _FAULT.search("\n".join(lines)) if this_boot else None
    # A verbose default boot after the reset would otherwise push the fault out of what is kept.
    fault_at = next((number for number, line in enumerate(lines) if fault and fault[0] in line), len(lines))
    kept = lines[: fault_at + _KEPT_LINES // 2][-_KEPT_LINES:]
    return Console("\n".join(kept), fault[0].rstrip(". ") if fault else "")
