"""What a failed boot left on the serial console."""

import re
from dataclasses import dataclass

from bootmatrix.host.commands import run_command
from bootmatrix.host.settings import HostSettings
from bootmatrix.util.quoting import printable

_TIME_LIMIT = 30
_KEPT_LINES = 200
_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|[c78])")
_FAULT = re.compile(r"Kernel panic - .*|error: file .* not found")


@dataclass(frozen=True)
class Console:
    end: str = ""
    fault: str = ""
    """The line that names what went wrong, if it is sure to be from this boot."""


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
