"""sushy-tools on loopback, with TLS and a password. Its one system runs a command when it is restarted."""

import contextlib
import gc
import logging
import subprocess
import threading
import warnings
from dataclasses import dataclass, field
from unittest import mock

import bcrypt
from sushy_tools.emulator.main import app
from sushy_tools.emulator.resources.systems.fakedriver import FakeDriver
from werkzeug.serving import make_server

PASSWORD = "r3d$fish 'pass'"


@dataclass
class Bmc:
    settings: dict
    power: str = "On"
    requests: list = field(default_factory=list)


@contextlib.contextmanager
def redfish_bmc(folder, on_restart=lambda: None, firmware=None):
    key, certificate, users = folder / "bmc.key", folder / "bmc.pem", folder / "htpasswd"
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=bmc -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    users.write_bytes(b"admin:" + bcrypt.hashpw(PASSWORD.encode(), bcrypt.gensalt(4)) + b"\n")
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    app.configure(
        extra_config={
            "SUSHY_EMULATOR_FAKE_DRIVER": True,
            "SUSHY_EMULATOR_STATE_DIR": str(folder),
            "SUSHY_EMULATOR_AUTH_FILE": str(users),
        }
    )
    server = make_server(
        "127.0.0.1", 0, firmware.around(app) if firmware else app, ssl_context=(str(certificate), str(key))
    )
    address = f"127.0.0.1:{server.port}"
    bmc = Bmc({"address": address, "username": "admin", "password": PASSWORD, "ca_path": str(certificate)})

    def set_power_state(_driver, _identity, state):
        bmc.requests.append(state)
        bmc.power = "On"
        if state == "ForceRestart":
            on_restart()

    driver = {"set_power_state": set_power_state, "get_power_state": lambda *_: bmc.power}
    if firmware:
        driver["get_bios"] = lambda *_: firmware.get_bios()
        driver["set_bios"] = lambda _driver, _identity, attributes: firmware.set_bios(attributes)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        with mock.patch.multiple(FakeDriver, **driver):
            yield bmc
    finally:
        server.shutdown()
        # sushy-tools never closes its databases, and their warnings would fail a later test that forbids any.
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            gc.collect()
