"""Reading and staging BIOS attributes, in whichever way the inventory names. Values are text here."""

import re

from bootmatrix.axes.bios.errors import BiosError
from bootmatrix.axes.bios.redfish import Bmc, Value
from bootmatrix.host.commands import COMMAND_SECONDS, require_success, run_command
from bootmatrix.host.controls import Command
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import run_with_retries
from bootmatrix.host.remote.scripts import script
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.spelling import suggest

_LINE = re.compile(r"^[ \t]*([^=\s][^=\n]*?)[ \t]*=[ \t]*(.*?)\s*?$", re.MULTILINE)
_SECRET_NAME = re.compile("password|passphrase|secret", re.IGNORECASE)
# What is left of a value that happens to hold the BMC's password. It must never be written back.
_BLANKED = re.compile(r"\*{8}|VALUE_SPECIFIED_IN_NO_LOG_PARAMETER")


def read_attributes(host: Host) -> dict[str, str]:
    """On a host that is set by hand, there may be none."""
    settings = host.settings
    if settings.bios_bmc:
        typed = Bmc(settings.bios_bmc, settings).read_attributes()
        found = {name: _as_text(value) for name, value in typed.items()}
    elif settings.bios_commands.read:
        found = dict(_LINE.findall(_run(host, "read", settings.bios_commands.read)))
        if not found:
            raise BiosError("the BIOS command `read` printed no attribute. It must print NAME=VALUE lines")
    elif host.is_windows:
        found = {}
    else:
        found = dict(
            _LINE.findall(run_with_retries(host, script("bios_attributes"), "read the BIOS")["attributes"])
        )
    return {
        name: value
        for name, value in found.items()
        if not _SECRET_NAME.search(name) and not _BLANKED.search(name + value)
    }


def stage_attributes(host: Host, attributes: dict[str, str]) -> None:
    """They take effect at the next boot."""
    settings = host.settings
    if settings.bios_bmc:
        bmc = Bmc(settings.bios_bmc, settings)
        present = bmc.read_attributes()
        bmc.stage_attributes(
            {name: _like(present.get(name), name, text) for name, text in attributes.items()}
        )
    elif settings.bios_commands.set:
        lines = "".join(f"{name}={value}\n" for name, value in attributes.items())
        _run(host, "set", settings.bios_commands.set, lines)


def unknown_attributes(wanted: dict[str, str], present: dict[str, str], version: str) -> str:
    """Redfish's module would only warn of these, and report success."""
    return " ".join(
        f"BIOS {version} has no attribute '{name}'. {suggest(name, present)}"
        for name in wanted
        if name not in present
    ).rstrip(".")


def _as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _like(present: Value | None, name: str, text: str) -> Value:
    """A BMC refuses "4" where it has 4."""
    if present is None or isinstance(present, str):
        return text
    try:
        if isinstance(present, bool):
            return {"true": True, "false": False}[text.lower()]
        return type(present)(text)
    except (KeyError, ValueError):
        kind = "true or false" if isinstance(present, bool) else "a decimal number"
        raise BiosError(f"the BIOS attribute {name} takes {kind}, not '{text}'") from None


def _run(host: Host, name: str, command: Command, stdin: str = "") -> str:
    finished = run_command(command, host.settings, COMMAND_SECONDS, stdin, {"BOOTMATRIX_HOST": host.name})
    try:
        require_success(finished, COMMAND_SECONDS)
    except BootmatrixError as error:
        raise BiosError(f"the BIOS command `{name}` failed: {error}") from error
    return finished.output
