"""Resets through community.general's real modules, against BMC simulators on loopback."""

import socket
import subprocess
from pathlib import Path

import pytest
from debian_package import unpacked
from support.guests import wait_for
from support.redfish import PASSWORD, redfish_bmc

from bootmatrix.host.power import reset_power
from bootmatrix.host.settings import read_settings
from bootmatrix.util.errors import BootmatrixError

LAN = """\
name "bmc"
set_working_mc 0x20
  startlan 1
    addr 127.0.0.1 {port}
    priv_limit admin
    allowed_auths_admin md5
    guid a123456789abcdefa123456789abcdef
  endlan
  chassis_control "{folder}/chassis"
  user 2 true "admin" "ipmi-secret" admin 10 md5
"""
EMULATION = """\
mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
mc_enable 0x20
"""
CHASSIS = """\
#!/bin/sh
cd "$(dirname "$0")"
case $1 in
get) echo "power:$(cat power)" ;;
set) echo "$2 $3" >>requests; [ "$2" != power ] || echo "$3" >power ;;
esac
"""


def reset(power, **others):
    settings = read_settings("host", {"bootmatrix_power": power, **others})
    reset_power(settings.power, settings)


@pytest.fixture
def ipmi(tmp_path):
    package = unpacked("openipmi")
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    for name, text in {
        "lan": LAN.format(port=port, folder=tmp_path),
        "emulation": EMULATION,
        "chassis": CHASSIS,
        "power": "1",
    }.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "chassis").chmod(0o755)
    command = [package / "usr/bin/ipmi_sim", "-n", "-c", "lan", "-f", "emulation", "-s", tmp_path]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.DEVNULL) as simulator:
        listening = lambda: f"0100007F:{port:04X}" in Path("/proc/net/udp").read_text()  # noqa: E731
        wait_for(lambda: simulator.poll() is not None or listening(), "ipmi_sim")
        yield {"address": "127.0.0.1", "port": port, "username": "admin", "password": "ipmi-secret"}
        simulator.kill()


@pytest.mark.parametrize(("power", "request_made"), [("1", "reset 1"), ("0", "power 1")])
def test_ipmi_resets_a_host_that_is_on_and_starts_one_that_is_off(ipmi, tmp_path, power, request_made):
    (tmp_path / "power").write_text(power)
    reset({"ipmi": ipmi})
    assert (tmp_path / "requests").read_text().splitlines() == [request_made]


def test_ipmi_with_a_wrong_password_says_so_and_resets_nothing(ipmi, tmp_path):
    with pytest.raises(BootmatrixError, match="Incorrect password") as refusal:
        reset({"ipmi": ipmi | {"password": "mistaken"}})
    assert "mistaken" not in str(refusal.value)
    assert not (tmp_path / "requests").exists()


@pytest.mark.parametrize(("power", "request_made"), [("On", "ForceRestart"), ("Off", "On")])
def test_redfish_resets_a_host_that_is_on_and_starts_one_that_is_off(tmp_path, power, request_made):
    with redfish_bmc(tmp_path) as bmc:
        bmc.power = power
        reset({"redfish": bmc.settings})
    assert bmc.requests == [request_made]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [({"password": "mistaken"}, "401"), ({"ca_path": None}, "CERTIFICATE_VERIFY_FAILED")],
)
def test_redfish_names_what_is_wrong_and_resets_nothing(tmp_path, mistake, cause):
    with redfish_bmc(tmp_path) as bmc, pytest.raises(BootmatrixError, match=cause) as refusal:
        reset({"redfish": bmc.settings | mistake})
    assert bmc.requests == []
    assert "mistaken" not in str(refusal.value)
    assert PASSWORD not in str(refusal.value)


def test_a_command_gets_its_secret_in_the_environment_and_cannot_print_it(tmp_path):
    command = f'printf %s "$TOKEN" >{tmp_path}/seen; echo "bad token $TOKEN"; exit 3'
    with pytest.raises(BootmatrixError, match=r"^exit status 3: bad token \*+$"):
        reset({"command": command}, bootmatrix_command_environment={"TOKEN": "s3 'cret"})
    assert (tmp_path / "seen").read_text() == "s3 'cret"
