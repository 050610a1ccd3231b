"""One host, as every step sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from bootmatrix.host.remote.scripts import powershell, script
from bootmatrix.host.settings import HostSettings
from bootmatrix.host.shell import ModuleError, RunModule, Shell

SCRIPT_SECONDS = 300
"""The time limit of a script that should take about a second."""


def _no_modules(name: str, *_: object) -> NoReturn:
    raise ModuleError(f"{name} cannot be run on this host")


@dataclass(frozen=True)
class Host:
    name: str
    shell: Shell
    settings: HostSettings
    say: Callable[[str], None]
    """Tells the user something in the middle of a long step."""
    module: RunModule = _no_modules
    """Only Windows hosts are changed through Ansible's modules."""

    @property
    def is_windows(self) -> bool:
        return self.settings.system == "windows"

    def script(self, name: str, /, **arguments: str | int) -> str:
        """For the scripts that both systems have, with the same arguments and sections."""
        return (powershell if self.is_windows else script)(name, **arguments)
