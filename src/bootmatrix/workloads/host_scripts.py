"""The shell scripts in `host/`, made ready to send."""

import shlex
from pathlib import Path

from bootmatrix.util.quoting import printable

_FOLDER = Path(__file__).with_name("host")
_LONGEST_LINE = 300


def host_script(name: str, /, **variables: object) -> str:
    """The script, after lines that set these variables."""
    settings = "".join(f"{key}={shlex.quote(str(value))}\n" for key, value in variables.items())
    return settings + (_FOLDER / name).read_text(encoding="utf-8")


def last_words(output: str, count: int = 3) -> str:
    """The end of a program's output, as one line that is safe to show."""
    lines = [line.strip()[:_LONGEST_LINE] for line in output.splitlines() if line.strip()]
    return printable(" | ".join(lines[-count:]).expandtabs(1)) or "no output"
