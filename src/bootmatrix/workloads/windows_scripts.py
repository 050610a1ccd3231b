"""The PowerShell scripts in `host/windows/`, made ready to send."""

from pathlib import Path

from bootmatrix.host import remote
from bootmatrix.host.remote.scripts import powershell_literal
from bootmatrix.host.shell import WINDOWS_FOLDER

PROGRAMS_FOLDER = rf"{WINDOWS_FOLDER}\bin"
"""Holds a folder for each program."""
_FOLDER = Path(__file__).with_name("host") / "windows"
_COMMON = Path(remote.__file__).with_name("powershell") / "common.ps1"


def windows_file(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def windows_script(name: str, /, **variables: str | int | list[str]) -> str:
    """The script, after the common functions and lines that set these variables."""
    settings = "".join(f"${key} = {_literal(value)}\n" for key, value in variables.items())
    return _COMMON.read_text(encoding="utf-8") + settings + windows_file(name)


def _literal(value: str | int | list[str]) -> str:
    if isinstance(value, list):
        return f"@({', '.join(map(powershell_literal, value))})"
    return powershell_literal(value)
