"""One host, as every step sees it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, Self

from bootmatrix.host.builder import Builder
from bootmatrix.host.settings import HostSettings
from bootmatrix.host.shell import RunModule, Sections, Shell, run_script

SCRIPT_SECONDS = 300
"""This is the time limit of a script that should take about a second."""


class MakeScript(Protocol):
    def __call__(self, name: str | Path, /, **arguments: str | int) -> str:
        """Takes the name of one of a target's scripts, or the path of another without its suffix."""


@dataclass(frozen=True)
class Host:
    name: str
    shell: Shell
    settings: HostSettings
    say: Callable[[str], None]
    """It tells the user something in the middle of a long step."""
    script: MakeScript
    """It gives a script in the host's own language. All targets take the same arguments for it."""
    module: RunModule
    builder: Builder = field(default_factory=Builder)

    def run(self, text: str, purpose: str, time_limit: float = SCRIPT_SECONDS) -> Sections:
        """Runs a script once. If it fails, the error says "could not" and then the purpose."""
        return run_script(self.shell, text, time_limit, purpose)

    def with_reboot_timeout(self, seconds: int) -> Self:
        return replace(self, settings=self.settings.model_copy(update={"reboot_timeout": seconds}))
