"""Running the inventory's commands on the controller."""

import contextlib
import os
import signal
import subprocess
from dataclasses import dataclass

from bootmatrix.lab.settings import Command, HostSettings


@dataclass(frozen=True)
class Finished:
    status: int | None
    """None if it was ended at its time limit."""
    output: str


def run_command(command: Command, settings: HostSettings, time_limit: float, stdin: str = "") -> Finished:
    """Secrets travel in the environment or on stdin, never in arguments, and are blanked in the output."""
    environment = {name: value.get_secret_value() for name, value in settings.command_environment.items()}
    try:
        process = subprocess.Popen(
            ["/bin/sh", "-c", command] if isinstance(command, str) else command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | environment,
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
    return Finished(status, _without_secrets(output.decode(errors="replace"), settings))


def _without_secrets(text: str, settings: HostSettings) -> str:
    controllers = (settings.power.redfish, settings.power.ipmi) if settings.power else ()
    secrets = [*settings.command_environment.values(), *(each.password for each in controllers if each)]
    for secret in sorted(filter(None, (each.get_secret_value() for each in secrets)), key=len, reverse=True):
        text = text.replace(secret, "********")
    return text
