"""Running community.general's modules for BMCs on the controller."""

import json
import sys
from typing import Any

from bootmatrix.host.commands import COMMAND_SECONDS, require_success, run_command
from bootmatrix.host.controls import Redfish
from bootmatrix.host.settings import HostSettings
from bootmatrix.util.errors import BootmatrixError

_MODULES = "ansible_collections.community.general.plugins.modules"


def redfish_login(bmc: Redfish) -> dict[str, Any]:
    return {
        "baseuri": bmc.address,
        "username": bmc.username,
        "password": bmc.password.get_secret_value(),
        "validate_certs": bmc.validate_certs,
        "ca_path": bmc.ca_path,
    }


def run_module(
    name: str, arguments: dict[str, Any], settings: HostSettings, time_limit: float = COMMAND_SECONDS
) -> dict[str, Any]:
    """As Ansible would on the controller, but with the password on stdin and in no file."""
    given = {key: value for key, value in arguments.items() if value is not None} | {"_ansible_no_log": True}
    command = [sys.executable, "-m", f"{_MODULES}.{name}"]
    finished = run_command(command, settings, time_limit, json.dumps({"ANSIBLE_MODULE_ARGS": given}))
    try:
        result: dict[str, Any] = json.loads(finished.output.strip().rpartition("\n")[2])
    except ValueError:
        result = {}
    if result.get("failed"):
        raise BootmatrixError(str(result.get("msg")))
    require_success(finished, time_limit)
    return result
