"""Putting a script together from its file and its arguments, and taking its output apart."""

import re
import shlex
from functools import cache
from pathlib import Path

from bootmatrix.host.shell import Shell
from bootmatrix.util.errors import BootmatrixError

_SECTION = re.compile(r"^@@bootmatrix (.+)\n?", re.MULTILINE)


class Sections(dict[str, str]):
    """A script's output by section. One that was not printed is empty."""

    def __missing__(self, name: str) -> str:
        return ""

    def under(self, prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): text for name, text in self.items() if name.startswith(prefix)}


def script(name: str, /, **arguments: str | int) -> str:
    """Scripts can be joined with `+`. They run in one shell, and the first to fail ends it."""
    assignments = "".join(f"{key}={shlex.quote(str(value))}\n" for key, value in arguments.items())
    return f"# bootmatrix {name}\n{_text('common.sh')}{assignments}{_text(f'{name}.sh')}"


def powershell(name: str, /, **arguments: str | int) -> str:
    """As `script`, for Windows."""
    assignments = "".join(f"${key} = {powershell_literal(value)}\n" for key, value in arguments.items())
    return (
        f"# bootmatrix {name}\n{_text('powershell/common.ps1')}{assignments}{_text(f'powershell/{name}.ps1')}"
    )


def powershell_literal(value: str | int) -> str:
    """PowerShell takes the curly quotes for quotes too."""
    return (
        str(value) if isinstance(value, int) else "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", value) + "'"
    )


def run_script(shell: Shell, text: str, time_limit: float, purpose: str) -> Sections:
    reply = shell.run(text, time_limit)
    if reply.status:
        reason = " ".join(_SECTION.split(reply.output)[-1].strip().splitlines()[-3:])
        raise BootmatrixError(f"could not {purpose}: {reason or f'exit status {reply.status}'}")
    return read_sections(reply.output)


def read_sections(output: str) -> Sections:
    _, *parts = _SECTION.split(output)
    return Sections(zip(parts[::2], (text.strip() for text in parts[1::2]), strict=True))


@cache
def _text(file: str) -> str:
    lines = (Path(__file__).parent / file).read_text(encoding="utf-8").splitlines(keepends=True)
    return "".join(line for line in lines if not line.lstrip().startswith("# "))
