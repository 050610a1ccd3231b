"""Putting a script together from its file and its arguments, and taking its output apart."""

import re
import shlex
from functools import cache
from pathlib import Path

from bootmatrix.errors import BootmatrixError
from bootmatrix.shell import Shell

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
    return f"# bootmatrix {name}\n{_text('common')}{assignments}{_text(name)}"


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
def _text(name: str) -> str:
    lines = Path(__file__).with_name(f"{name}.sh").read_text(encoding="utf-8").splitlines(keepends=True)
    return "".join(line for line in lines if not line.lstrip().startswith("# "))
