"""Reads and stages BIOS attributes, through a BMC or the inventory's commands. Values are text here."""

import contextlib
import re
from dataclasses import dataclass
from typing import Any

from bootmatrix.axes.bios.model import BiosError
from bootmatrix.host.commands import COMMAND_SECONDS, require_success, run_command
from bootmatrix.host.host import Host
from bootmatrix.host.power import redfish_login, run_module
from bootmatrix.host.settings import Command, HostSettings, Redfish
from bootmatrix.targets.survey import target_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.spelling import suggest

Value = str | int | float | bool


@dataclass(frozen=True)
class Task:
    state: str
    """This is Redfish's TaskState or JobState."""
    address: str
    messages: str
    resets: list[str]
    """The task asks for a reset of what is at these addresses."""

    def __str__(self) -> str:
        return f"the BMC says: {self.state}. {self.messages}".strip(". ")


@dataclass(frozen=True)
class Bmc:
    login: Redfish
    settings: HostSettings

    def read_attributes(self) -> dict[str, Value]:
        facts = self._ask("Systems", "GetBiosAttributes")["bios_attribute"]
        systems = {
            where["system_uri"].rstrip("/").rpartition("/")[2]: found for where, found in facts["entries"]
        }
        name = self.login.system or (next(iter(systems)) if len(systems) == 1 else None)
        if name not in systems:
            raise BiosError(
                f"the BMC has BIOS attributes for {', '.join(systems) or 'no system'}. "
                "Name the host's in the inventory's `system`, or use `commands` or `by_hand`"
            )
        return {key: value for key, value in systems[name].items() if isinstance(value, Value)}

    def stage_attributes(self, attributes: dict[str, Value]) -> None:
        order = {"resource_id": self.login.system, "bios_attributes": attributes}
        self._run("redfish_config", "Systems", "SetBiosAttributes", order)

    def begin_update(self, place: str, *, is_url: bool) -> Task:
        timeout = self.settings.bios.flash_timeout
        command, key = ("SimpleUpdate", "uri") if is_url else ("MultipartHTTPPushUpdate", "file")
        order = {
            f"update_image_{key}": place,
            "update_targets": self.settings.bios.update_targets,
            "timeout": timeout,
        }
        result = self._run("redfish_command", "Update", command, order, 2 * timeout)
        return _task(result["return_values"]["update_status"])

    def look_at_update(self, address: str) -> Task:
        status = self._ask("Update", "GetUpdateStatus", update_handle=address)["update_status"]
        # The module succeeds even where its request did not.
        if not status["ret"]:
            raise BiosError(str(status["msg"]))
        task = _task(status)
        # OpenBMC's monitor answers alike for a task that ended well and one that failed.
        if task.state == "Completed" and "/TaskMonitors/" in address:
            with contextlib.suppress(BiosError):
                return self.look_at_update(address.replace("/TaskMonitors/", "/Tasks/"))
        return task

    def perform_resets(self, address: str) -> None:
        self._run("redfish_command", "Update", "PerformRequestedOperations", {"update_handle": address})

    def _ask(self, category: str, command: str, **order: str) -> dict[str, Any]:
        facts: dict[str, Any] = self._run("redfish_info", category, command, order)["redfish_facts"]
        return facts

    def _run(
        self, module: str, category: str, command: str, order: dict[str, Any], *time_limit: float
    ) -> dict[str, Any]:
        arguments = redfish_login(self.login) | {"category": category, "command": command} | order
        try:
            return run_module(module, arguments, self.settings, *time_limit)
        except BootmatrixError as error:
            raise BiosError(f"the BMC failed {command}: {error}") from error


def _task(status: dict[str, Any]) -> Task:
    messages = (each.get("Message") or each.get("MessageId") for each in status["messages"])
    # Dell says that an update waits for a reboot only in a part that the module drops, and in this message.
    is_scheduled = any(each.get("MessageId", "").endswith("JCP001") for each in status["messages"][-1:])
    return Task(
        state="Scheduled" if is_scheduled and status["handle"] else status["status"] or "",
        address=re.sub(r"^https?://[^/]+", "", status["handle"] or ""),
        messages=" ".join(filter(None, messages)),
        resets=[reset["uri"] for reset in status["resets_requested"]],
    )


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
