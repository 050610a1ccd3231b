"""Resetting a host from outside, as its inventory says."""

import json
import sys
from typing import Any

from bootmatrix.errors import BootmatrixError
from bootmatrix.lab.commands import Finished, run_command
from bootmatrix.lab.settings import HostSettings, Ipmi, Power, Redfish

_TIME_LIMIT = 300
_MODULES = "ansible_collections.community.general.plugins.modules"


def reset_power(power: Power, settings: HostSettings) -> None:
    if power.redfish:
        _reset_by_redfish(power.redfish, settings)
    elif power.ipmi:
        _reset_by_ipmi(power.ipmi, settings)
    elif power.command:
        _require_success(run_command(power.command, settings, _TIME_LIMIT))


def _reset_by_redfish(bmc: Redfish, settings: HostSettings) -> None:
    arguments = {
        "baseuri": bmc.address,
        "username": bmc.username,
        "password": bmc.password.get_secret_value(),
        "resource_id": bmc.system,
        "validate_certs": bmc.validate_certs,
        "ca_path": bmc.ca_path,
        "category": "Systems",
    }
    # Many BMCs refuse to restart a host that is off. PowerOn changes nothing on one that is on.
    if not _run_module("redfish_command", arguments | {"command": "PowerOn"}, settings).get("changed"):
        _run_module("redfish_command", arguments | {"command": "PowerForceRestart"}, settings)


def _reset_by_ipmi(bmc: Ipmi, settings: HostSettings) -> None:
    arguments = {
        "name": bmc.address,
        "port": bmc.port,
        "user": bmc.username,
        "password": bmc.password.get_secret_value(),
        # On if it is off, else a reset.
        "state": "boot",
    }
    _run_module("ipmi_power", arguments, settings)


def _run_module(name: str, arguments: dict[str, Any], settings: HostSettings) -> dict[str, Any]:
    """As Ansible would on the controller, but with the password on stdin and in no file."""
    given = {key: value for key, value in arguments.items() if value is not None} | {"_ansible_no_log": True}
    command = [sys.executable, "-m", f"{_MODULES}.{name}"]
    finished = run_command(command, settings, _TIME_LIMIT, json.dumps({"ANSIBLE_MODULE_ARGS": given}))
    try:
        result: dict[str, Any] = json.loads(finished.output.strip().rpartition("\n")[2])
    except ValueError:
        result = {}
    if result.get("failed"):
        raise BootmatrixError(str(result.get("msg")))
    _require_success(finished)
    return result


def _require_success(finished: Finished) -> None:
    if finished.status is None:
        raise BootmatrixError(f"it did not finish in {_TIME_LIMIT} s")
    if finished.status:
        last_line = finished.output.strip().rpartition("\n")[2]
        raise BootmatrixError(f"exit status {finished.status}: {last_line}")
