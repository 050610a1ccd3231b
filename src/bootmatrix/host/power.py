"""Resets a host from outside, through a command or community.general's modules for BMCs."""

import json
import sys
from typing import Any

from bootmatrix.host.commands import COMMAND_SECONDS, require_success, run_command
from bootmatrix.host.settings import HostSettings, Ipmi, Power, Redfish
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.waiting import waiting


def redfish_login(bmc: Redfish) -> dict[str, Any]:
    return {
        "baseuri": bmc.address,
        "username": bmc.username,
        "password": bmc.password.get_secret_value(),
        "validate_certs": bmc.validate_certs,
        "ca_path": bmc.ca_path,
    }


def run_module(
    name: str,
    arguments: dict[str, Any],
    settings: HostSettings,
    time_limit: float = COMMAND_SECONDS,
    collection: str = "community.general",
) -> dict[str, Any]:
    """Runs a module as Ansible would on the controller, but with the password on stdin and in no file."""
    given = {key: value for key, value in arguments.items() if value is not None} | {"_ansible_no_log": True}
    command = [sys.executable, "-m", f"ansible_collections.{collection}.plugins.modules.{name}"]
    finished = run_command(command, settings, time_limit, json.dumps({"ANSIBLE_MODULE_ARGS": given}))
    try:
        result: dict[str, Any] = json.loads(finished.output.strip().rpartition("\n")[2])
    except ValueError:
        result = {}
    if result.get("failed"):
        # Dell's modules keep the BMC's own words apart.
        details = result.get("error_info", {}).get("error", {}).get("@Message.ExtendedInfo", [])
        raise BootmatrixError(
            ". ".join([str(result.get("msg")), *(str(each.get("Message")) for each in details)])
        )
    require_success(finished, time_limit)
    return result


@waiting("for its power control")
def reset_power(power: Power, settings: HostSettings) -> None:
    if power.redfish:
        # Many BMCs refuse to restart a host that is off.
        if not power_on(power.redfish, settings):
            _order(power.redfish, "PowerForceRestart", settings)
    elif power.ipmi:
        _reset_by_ipmi(power.ipmi, settings)
    elif power.command:
        require_success(run_command(power.command, settings, COMMAND_SECONDS), COMMAND_SECONDS)


def power_on(bmc: Redfish, settings: HostSettings) -> bool:
    """Returns False, and changes nothing, if the host is on."""
    return _order(bmc, "PowerOn", settings)


def _order(bmc: Redfish, command: str, settings: HostSettings) -> bool:
    arguments = redfish_login(bmc) | {"resource_id": bmc.system, "category": "Systems", "command": command}
    return bool(run_module("redfish_command", arguments, settings).get("changed"))


def _reset_by_ipmi(bmc: Ipmi, settings: HostSettings) -> None:
    arguments = {
        "name": bmc.address,
        "port": bmc.port,
        "user": bmc.username,
        "password": bmc.password.get_secret_value(),
        # On if it is off, else a reset.
        "state": "boot",
    }
    run_module("ipmi_power", arguments, settings)
