"""The machine that builds a host's kernels: the controller, or another host of the inventory."""

import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Any

from bootmatrix.host.shell import Sections, last_words, read_sections
from bootmatrix.util.errors import BootmatrixError

_SSH_OPTIONS = {
    "ansible_port": "-p",
    "ansible_user": "-l",
    "ansible_ssh_private_key_file": "-i",
    "ansible_private_key_file": "-i",
}
_SSH_ARGUMENTS = ("ansible_ssh_common_args", "ansible_ssh_extra_args")
VARIABLES = ("ansible_connection", "ansible_host", *_SSH_OPTIONS, *_SSH_ARGUMENTS)


@dataclass(frozen=True)
class Builder:
    """It is reached by plain SSH, since sources and kernels stream through the connection."""

    name: str = "the controller"
    ssh: tuple[str, ...] = ()
    problem: str = ""
    """Why it cannot be used. That matters only once a kernel has to be built."""

    @classmethod
    def from_inventory(cls, name: str, variables: Mapping[str, Any]) -> "Builder":
        if str(variables.get("ansible_connection")).rpartition(".")[2] == "local":
            return cls(name)
        ssh = ["ssh", "-o", "BatchMode=yes", "-o", "ServerAliveInterval=60"]
        for variable, option in _SSH_OPTIONS.items():
            ssh += [option, str(variables[variable])] if variables.get(variable) else []
        for variable in _SSH_ARGUMENTS:
            ssh += shlex.split(variables.get(variable) or "")
        return cls(name, (*ssh, "--", str(variables.get("ansible_host") or name)))

    def run(
        self, script: str, purpose: str, source: IO[bytes] | None = None, sink: IO[bytes] | None = None
    ) -> Sections:
        if self.problem:
            raise BootmatrixError(self.problem)
        command = ["sh", "-c", script]
        finished = subprocess.run(
            [*self.ssh, shlex.join(command)] if self.ssh else command,
            stdin=source or subprocess.DEVNULL,
            stdout=sink or subprocess.PIPE,
            stderr=subprocess.PIPE,
            check=False,
        )
        if finished.returncode:
            cause = last_words(finished.stderr.decode(errors="replace"))
            raise BootmatrixError(f"could not {purpose} on {self.name}: {cause}")
        return read_sections((finished.stdout or b"").decode(errors="replace"))
