"""A BIOS through its BMC, with community.general's modules."""

import contextlib
import re
from dataclasses import dataclass
from typing import Any

from bootmatrix.axes.bios.errors import BiosError
from bootmatrix.host.controls import Redfish
from bootmatrix.host.modules import redfish_login, run_module
from bootmatrix.host.settings import HostSettings
from bootmatrix.util.errors import BootmatrixError

Value = str | int | float | bool


@dataclass(frozen=True)
class Task:
    state: str
    """Redfish's TaskState or JobState."""
    address: str
    messages: str
    resets: list[str]
    """The addresses of what it wants reset."""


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
