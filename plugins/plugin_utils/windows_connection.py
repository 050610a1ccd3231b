"""Ansible's connection to a Windows host, as the Shell that the product works with."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from bootmatrix.host.shell import ConnectionLostError, ModuleError, Reply

from .connection import COPY_SECONDS, AnsibleShell
from .values import plain

# The script comes as text, so that a mistake in its syntax is caught like any other.
_FRAME = """
param([string]$text)
$printed = New-Object 'Collections.Generic.List[string]'
$status = 0
try {
    & ([scriptblock]::Create($text)) *>&1 | ForEach-Object { $printed.Add("$_") }
} catch {
    $printed.Add("$_")
    $status = 1
}
$Ansible.Result = @{ status = $status; output = $printed -join "`n" }
"""


class AnsiblePowerShell(AnsibleShell):
    def __init__(self, action: ActionBase, variables: dict[str, Any]) -> None:
        super().__init__(action)
        self._variables = variables

    def run(self, script: str, time_limit: float) -> Reply:
        arguments = {"script": _FRAME, "parameters": {"text": script}}
        try:
            reply = self.module("ansible.windows.win_powershell", arguments, time_limit).get("result")
        except ModuleError as error:
            raise self._lost(str(error)) from error
        if not reply:
            raise self._lost("the script was ended before it was over")
        return Reply(int(reply["status"]), reply["output"].replace("\r\n", "\n"))

    def _put(self, source: Path, destination: str) -> None:
        with self._bounded(COPY_SECONDS):
            self._action._transfer_file(str(source), destination)

    def module(self, name: str, arguments: Mapping[str, object], time_limit: float) -> dict[str, Any]:
        with self._bounded(time_limit):
            result: dict[str, Any] = self._action._execute_module(
                name, dict(arguments), task_vars=self._variables
            )
        if not result.get("failed"):
            return {key: plain(result[key]) for key in ("changed", "result") if key in result}
        message = " ".join(str(result.get("msg")).split()).rstrip(".")
        # A host that shuts down ends the module before it can answer.
        if "module_stdout" in result:
            raise self._lost(" ".join(str(result.get("module_stderr") or message).split())[-200:])
        raise ModuleError(f"{name.rpartition('.')[2]} failed: {message}")

    def disconnect(self) -> None:
        """Only `close` frees the host's shell, and only `reset` forgets one that cannot be closed.

        `reset` also connects again, and psrp would go on to use that attempt even if it failed.
        """
        connection = self._action._connection
        for step in (connection.close, connection.reset, connection.close):
            self._try(step)

    @contextlib.contextmanager
    def _bounded(self, seconds: float) -> Iterator[None]:
        """The plugins psrp and winrm let their libraries' errors through, and never recover from one."""
        try:
            with super()._bounded(seconds):
                yield
        except ConnectionLostError:
            self.disconnect()
            raise
        except Exception as error:
            raise self._lost(" ".join(f"{type(error).__name__}: {error}".split())[:300]) from error

    def _lost(self, cause: str) -> ConnectionLostError:
        self.disconnect()
        return ConnectionLostError(cause)
