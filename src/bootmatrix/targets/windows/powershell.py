"""Puts PowerShell scripts together from their files and their arguments."""

import re
from collections.abc import Mapping
from pathlib import Path

from bootmatrix.host.shell import script_text

SCRIPTS = Path(__file__).with_name("scripts")
_Value = str | int | list[str]


def powershell(name: str | Path, /, **arguments: _Value) -> str:
    """Scripts can be joined with `+`. They run in one scope, and the first to throw ends it."""
    common, own = (script_text(SCRIPTS / f"{each}.ps1") for each in ("common", name))
    return f"# bootmatrix {Path(name).name}\n{common}{assignments(arguments)}{own}"


def assignments(values: Mapping[str, _Value]) -> str:
    return "".join(f"${key} = {powershell_literal(value)}\n" for key, value in values.items())


def powershell_literal(value: _Value) -> str:
    if isinstance(value, list):
        return f"@({', '.join(map(powershell_literal, value))})"
    if isinstance(value, int):
        return str(value)
    # PowerShell takes the curly quotes for quotes too.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", value) + "'"
