"""Reads and stages BIOS attributes, through a BMC or the inventory's commands. Values are text here."""

import re
from http import HTTPStatus

from bootmatrix.axes.bios.dell_jobs import remember_job
from bootmatrix.axes.bios.model import BiosError, RefusedError
from bootmatrix.axes.bios.redfish import Bmc, Resource, StatusError, link, resource_in
from bootmatrix.host.commands import COMMAND_SECONDS, require_success, run_command, without_secrets
from bootmatrix.host.host import Host
from bootmatrix.host.settings import Command
from bootmatrix.targets.survey import target_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.spelling import suggest

Value = str | int | float | bool

_LINE = re.compile(r"^[ \t]*([^=\s][^=\n]*?)[ \t]*=[ \t]*(.*?)\s*?$", re.MULTILINE)
_SECRET_NAME = re.compile("password|passphrase|secret", re.IGNORECASE)
# What is left of a value that happens to hold the BMC's password. It must never be written back.
_BLANKED = re.compile(r"\*{8}")


def read_attributes(host: Host) -> dict[str, str]:
    """On a host that is set by hand, there may be none."""
    settings = host.settings
    if settings.bios_bmc:
        bmc = Bmc(settings.bios_bmc, settings)
        typed = _values(bmc.get(link(bmc.system, "Bios")))
        if not typed:
            raise BiosError("the BMC shows no BIOS attribute. Let the host finish a boot, or use `commands`")
        found = {name: without_secrets(_as_text(value), settings) for name, value in typed.items()}
    elif settings.bios_commands.read:
        found = dict(_LINE.findall(_run(host, "read", settings.bios_commands.read)))
        if not found:
            raise BiosError("the BIOS command `read` printed no attribute. It must print NAME=VALUE lines")
    else:
        found = dict(_LINE.findall(target_of(host).firmware_attributes(host)))
    return {
        name: value
        for name, value in found.items()
        if not _SECRET_NAME.search(name) and not _BLANKED.search(name + value)
    }


def stage_attributes(host: Host, attributes: dict[str, str]) -> None:
    """They take effect at the next boot."""
    settings = host.settings
    if settings.bios_bmc:
        _stage_by_bmc(host, Bmc(settings.bios_bmc, settings), attributes)
    elif settings.bios_commands.set:
        lines = "".join(f"{name}={value}\n" for name, value in attributes.items())
        _run(host, "set", settings.bios_commands.set, lines)


def _stage_by_bmc(host: Host, bmc: Bmc, attributes: dict[str, str]) -> None:
    """community.general's module neither says which attributes were refused, nor takes back a staged one."""
    bios = bmc.get(link(bmc.system, "Bios"))
    address = link(bios.get("@Redfish.Settings", {}), "SettingsObject")
    staged = bmc.request("GET", address, "could not be read")
    present, pending = _values(bios), _values(resource_in(staged))
    typed = {name: _like(present[name], name, text) for name, text in attributes.items() if name in present}
    changes = {name: new for name, new in typed.items() if {present[name], pending.get(name, new)} != {new}}
    if not changes:
        return
    # Without this, iDRAC keeps the values and never applies them.
    when = {"@Redfish.SettingsApplyTime": {"ApplyTime": "OnReset"}} if bmc.is_by("Dell") else {}
    headers = {"If-Match": staged.headers.get("ETag") or resource_in(staged).get("@odata.etag")}
    try:
        answer = bmc.request(
            "PATCH", address, "did not set the BIOS", json={"Attributes": changes} | when, headers=headers
        )
    except StatusError as error:
        if any(each.get("MessageId", "").endswith("SYS011") for each in error.details):
            raise BiosError(f"{error}. Reboot the host, or delete the BMC's pending job") from error
        if error.status != HTTPStatus.BAD_REQUEST:
            raise
        names = _named_in(error.details) & changes.keys()
        raise RefusedError(f"{error} ({', '.join(sorted(names or changes))})", names) from error
    if when:
        remember_job(host, answer.headers.get("Location", ""))


def _values(resource: Resource) -> dict[str, Value]:
    return {
        key: value for key, value in (resource.get("Attributes") or {}).items() if isinstance(value, Value)
    }


def _named_in(details: list[Resource]) -> set[str]:
    words = (
        word for each in details for key in ("RelatedProperties", "MessageArgs") for word in each.get(key, [])
    )
    return {str(word).rpartition("/")[2] for word in words}


def unknown_attributes(wanted: dict[str, str], present: dict[str, str], version: str) -> str:
    return " ".join(
        f"BIOS {version} has no attribute '{name}'. {suggest(name, present)}"
        for name in wanted
        if name not in present
    ).rstrip(".")


def _as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _like(present: Value, name: str, text: str) -> Value:
    """A BMC refuses "4" where it has 4."""
    if isinstance(present, str):
        return text
    try:
        if isinstance(present, bool):
            return {"true": True, "false": False}[text.lower()]
        return type(present)(text)
    except (KeyError, ValueError):
        kind = "true or false" if isinstance(present, bool) else "a decimal number"
        raise RefusedError(f"the BIOS attribute {name} takes {kind}, not '{text}'", {name}) from None


def _run(host: Host, name: str, command: Command, stdin: str = "") -> str:
    finished = run_command(command, host.settings, COMMAND_SECONDS, stdin, {"BOOTMATRIX_HOST": host.name})
    try:
        require_success(finished, COMMAND_SECONDS)
    except BootmatrixError as error:
        text = f"the BIOS command `{name}` failed: {error}"
        raise (RefusedError(text, set()) if stdin and finished.status else BiosError(text)) from error
    return finished.output
