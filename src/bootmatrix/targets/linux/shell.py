"""Puts POSIX shell scripts together from their files and their arguments."""

import shlex
from pathlib import Path

from bootmatrix.host.shell import script_text

SCRIPTS = Path(__file__).with_name("scripts")
_NEEDS: dict[str | Path, list[str]] = {"busy": ["people"], "logins": ["people"]}


def script(name: str | Path, /, **arguments: str | int) -> str:
    """Scripts can be joined with `+`. They run in one shell, and the first to fail ends it."""
    *shared, own = (script_text(SCRIPTS / f"{each}.sh") for each in ("common", *_NEEDS.get(name, ()), name))
    return f"# bootmatrix {Path(name).name}\n{''.join(shared)}{_assignments(arguments)}{own}"


def workload_script(name: str, /, **variables: str | int) -> str:
    """Returns a script for installing or running workloads. It stands alone, without the common lines."""
    return _assignments(variables) + (SCRIPTS / "workloads" / f"{name}.sh").read_text(encoding="utf-8")


def _assignments(values: dict[str, str | int]) -> str:
    return "".join(f"{key}={shlex.quote(str(value))}\n" for key, value in values.items())
