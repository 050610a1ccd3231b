"""Resetting a host from outside, as its inventory says."""

from bootmatrix.host.commands import COMMAND_SECONDS, require_success, run_command
from bootmatrix.host.controls import Ipmi, Power, Redfish
from bootmatrix.host.modules import redfish_login, run_module
from bootmatrix.host.settings import HostSettings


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
    """False, and nothing changes, if the host is on."""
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
