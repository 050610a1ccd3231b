"""Gives a BMC an image in the way that its maker wants, and asks what has become of it."""

import contextlib
import json
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bootmatrix.axes.bios.model import BiosError
from bootmatrix.axes.bios.redfish import Bmc, NoAnswerError, Resource, link, messages_in, resource_in
from bootmatrix.host.commands import COMMAND_SECONDS
from bootmatrix.host.power import redfish_login, run_module
from bootmatrix.util.errors import BootmatrixError

_SERVICE = "/redfish/v1/UpdateService"
_REFUSED = "did not take the image"
FORGOTTEN = "Forgotten"
_HPE_AT_REST = {"Complete": "Completed", "Error": "Exception", "Idle": FORGOTTEN}
_HPE_PAUSES = (1, 2, 4, 8, 15, 30)


@dataclass(frozen=True)
class Image:
    file: Path
    url: str | None
    """A BMC can fetch the image from here."""


@dataclass(frozen=True)
class Task:
    state: str
    """This is Redfish's TaskState or JobState."""
    address: str
    messages: str = ""
    resets: tuple[str, ...] = ()
    """The task asks for a reset of what is at these addresses."""

    def __str__(self) -> str:
        return f"the BMC says: {self.state}. {self.messages}".strip(". ")


class Updater:
    def __init__(self, bmc: Bmc) -> None:
        self._bmc, self._control = bmc, bmc.settings.bios
        self._service = bmc.get(link(bmc.root, "UpdateService"))
        # Nothing is left to read once an update begins, where silence would pass for a BMC at work.
        self._parameters, self._more_parts = self._makers_parameters()
        self._is_hpe = "State" in _hpe_part(self._service)

    def require_way(self, image: Image) -> None:
        can_fetch = "#UpdateService.SimpleUpdate" in self._service.get("Actions", {})
        if self._is_hpe or (can_fetch if image.url else self._takes_uploads):
            return
        lack = "fetch an image" if image.url else "take an upload, since it has no MultipartHttpPushUri"
        other = "a `url`" if can_fetch else "a `file`" if self._takes_uploads else ""
        remedy = f"Give the image {other}, or use" if other else "Use"
        raise BiosError(f"the BMC cannot {lack}. {remedy} `commands` or `by_hand` in bootmatrix_bios")

    @property
    def _takes_uploads(self) -> bool:
        is_older_dell = self._bmc.is_by("Dell") and "HttpPushUri" in self._service
        return is_older_dell or "MultipartHttpPushUri" in self._service

    def begin(self, image: Image) -> Task:
        """The task has no address if the BMC gave none."""
        if self._is_hpe:
            return self._upload_to_hpe(image.file)
        if image.url:
            return self._have_fetched(image.url)
        return self._upload_to_dell(image.file) if self._bmc.is_by("Dell") else self._upload(image.file)

    def _have_fetched(self, url: str) -> Task:
        order = {
            "update_image_uri": url,
            "update_targets": self._control.update_targets,
            "update_apply_time": self._control.update_apply_time,
            "timeout": self._control.flash_timeout,
        }
        result = _run(self._bmc, "redfish_command", "SimpleUpdate", order, 2 * self._control.flash_timeout)
        task = _task(result["return_values"]["update_status"])
        # The module calls any answer that is no task "Completed", also one that only accepts the image.
        return Task("New", "") if task.state == "Completed" else task

    def _upload_to_dell(self, file: Path) -> Task:
        order = {"image_uri": str(file), "job_wait": False, "timeout": self._control.flash_timeout}
        limit = 2 * self._control.flash_timeout
        result = _run_module(self._bmc, "dellemc.openmanage", "redfish_firmware", order, _REFUSED, limit)
        return Task("New", f"/redfish/v1/TaskService/Tasks/{result['task']['id']}")

    def _upload(self, file: Path) -> Task:
        """community.general's module cannot send empty targets, and loses the task of a Supermicro."""
        own = {
            "Targets": self._control.update_targets,
            "@Redfish.OperationApplyTime": self._control.update_apply_time,
            "Oem": self._control.update_oem,
        }
        parameters = self._parameters | {key: value for key, value in own.items() if value}
        texts = {"UpdateParameters": parameters} | self._more_parts
        parts = {name: (None, json.dumps(each), "application/json") for name, each in texts.items()}
        address = self._post(self._service["MultipartHttpPushUri"], parts | {"UpdateFile": _as_part(file)})
        return Task("New", _path(address))

    def _makers_parameters(self) -> tuple[Resource, dict[str, Resource]]:
        at_once = {"@Redfish.OperationApplyTime": "Immediate"}
        if self._bmc.is_by("Supermicro"):
            kept = dict.fromkeys(("PreserveME", "PreserveNVRAM", "PreserveSMBIOS"), True)
            targets = [link(self._bmc.system, "Bios")]
            return {"Targets": targets, "Oem": {"Supermicro": {"BIOS": kept}}} | at_once, {}
        # Lenovo's SR635 and SR655 have AMI's firmware in place of XClarity.
        if any(map(self._bmc.is_by, ("Lenovo", "AMI", "Ami"))):
            system = self._bmc.system
            if system.get("Id") == "Self" and str(system.get("Manufacturer")).casefold() == "lenovo":
                oem = {"FlashType": "UEFIUpdate", "UploadSelector": "Default"}
                return {"Targets": ["/redfish/v1/Managers/Self"]}, {"OemParameters": oem}
        return ({"Targets": []} | at_once if self._bmc.is_by("Lenovo") else {}), {}

    def _upload_to_hpe(self, file: Path) -> Task:
        """One at a URL is uploaded too: until iLO has fetched it, its state is that of the last update."""
        bmc, state = self._bmc, _hpe_part(self._service)["State"]
        if state not in _HPE_AT_REST:
            raise BiosError(f"the BMC is busy with another update ({state})")
        login = {"UserName": bmc.login.username, "Password": bmc.login.password.get_secret_value()}
        try:
            session = bmc.request(
                "POST", "/redfish/v1/SessionService/Sessions/", "gave no session", json=login
            )
        except NoAnswerError as error:
            raise BiosError(str(error)) from error
        key = session.headers.get("X-Auth-Token", "")
        parameters = {"UpdateRepository": False, "UpdateTarget": True, "ETag": "bootmatrix", "Section": 0}
        parts = {
            "sessionKey": (None, key),
            "parameters": (None, json.dumps(parameters)),
            "file": _as_part(file),
        }
        headers = {"X-Auth-Token": key, "Cookie": f"sessionKey={key}"}
        try:
            # iLO wants the session's key in a header, a cookie and a part.
            self._post(
                self._service.get("HttpPushUri", "/cgi-bin/uploadFile"), parts, headers=headers, auth=None
            )
        finally:
            with contextlib.suppress(BiosError, KeyError):
                bmc.request_once("DELETE", session.headers["Location"], "kept the session")
        self._outwait(_HPE_AT_REST[state])
        return Task("New", _SERVICE)

    def _outwait(self, earlier: str) -> None:
        """iLO has one state for all updates, and the last one's end must not pass for this one's."""
        for pause in _HPE_PAUSES:
            with contextlib.suppress(BiosError):
                if look_at_update(self._bmc, _SERVICE).state != earlier:
                    return
            time.sleep(pause)

    def _post(self, address: str, parts: dict[str, Any], **options: Any) -> str:
        """Returns where the BMC says that the update can be followed."""
        limit = self._control.flash_timeout
        answer = self._bmc.request("POST", address, _REFUSED, files=parts, timeout=limit, **options)
        body = resource_in(answer)
        return str(
            answer.headers.get("Location") or (body.get("@odata.id", "") if "TaskState" in body else "")
        )


def look_at_update(bmc: Bmc, address: str) -> Task:
    if address == _SERVICE:
        hpe = _hpe_part(resource_in(bmc.request_once("GET", address, "could not be read")))
        state = _HPE_AT_REST.get(hpe.get("State", ""), "Running")
        return Task(state, address, messages_in([hpe.get("Result", {})]) if state == "Exception" else "")
    facts = _run(bmc, "redfish_info", "GetUpdateStatus", {"update_handle": address})["redfish_facts"]
    status = facts["update_status"]
    # The module succeeds even where its request did not.
    if not status["ret"]:
        raise BiosError(str(status["msg"]))
    task = _task(status)
    # OpenBMC's monitor answers alike for a task that ended well and one that failed.
    if task.state == "Completed" and "/TaskMonitors/" in address:
        with contextlib.suppress(BiosError):
            return look_at_update(bmc, address.replace("/TaskMonitors/", "/Tasks/"))
    return task


def perform_resets(bmc: Bmc, address: str) -> None:
    _run(bmc, "redfish_command", "PerformRequestedOperations", {"update_handle": address})


def _run(bmc: Bmc, module: str, command: str, order: Resource, limit: float = COMMAND_SECONDS) -> Resource:
    order = {"category": "Update", "command": command} | order
    return _run_module(bmc, "community.general", module, order, f"failed {command}", limit)


def _run_module(
    bmc: Bmc, collection: str, module: str, order: Resource, failure: str, limit: float
) -> Resource:
    try:
        return run_module(module, redfish_login(bmc.login) | order, bmc.settings, limit, collection)
    except BootmatrixError as error:
        is_silent = re.search("timed out|did not finish|closed connection|reset by peer", str(error))
        raise (NoAnswerError if is_silent else BiosError)(f"the BMC {failure}: {error}") from error


def _task(status: Resource) -> Task:
    # Dell says that an update waits for a reboot only in a part that the module drops, and in this message.
    is_scheduled = any(each.get("MessageId", "").endswith("JCP001") for each in status["messages"][-1:])
    return Task(
        state="Scheduled" if is_scheduled and status["handle"] else status["status"] or "",
        address=_path(status["handle"] or ""),
        messages=messages_in(status["messages"]),
        resets=tuple(reset["uri"] for reset in status["resets_requested"]),
    )


def _hpe_part(service: Resource) -> Resource:
    return dict(service.get("Oem", {}).get("Hpe", {}))


def _as_part(file: Path) -> tuple[str, bytes, str]:
    return file.name, file.read_bytes(), "application/octet-stream"


def _path(address: str) -> str:
    return re.sub(r"^https?://[^/]+", "", address)
