"""A real InfluxDB on loopback, for the demo and the tests. The system's package is unpacked, not installed.

with local_influxdb(folder) as server:
    push_sources([sweep], server.environment)
    rows = server.query('SELECT count("value") FROM "sample"')
"""

import base64
import json
import os
import socket
import ssl
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import urllib3
from debian_package import unpacked

from bootmatrix.util.errors import BootmatrixError

DATABASE = "bootmatrix"
_WAIT_SECONDS = 120

# Debian's build and InfluxData's switch usage reporting off with different keys.
_CONFIGURATION = """\
reporting-enabled = false
reporting-disabled = true
bind-address = "127.0.0.1:{backup_port}"
[meta]
dir = {meta}
[data]
dir = {data}
wal-dir = {wal}
query-log-enabled = false
[monitor]
store-enabled = false
[subscriber]
enabled = false
[http]
bind-address = "127.0.0.1:{http_port}"
log-enabled = false
pprof-enabled = false
auth-enabled = {auth}
https-enabled = {https}
https-certificate = {certificate}
"""


@dataclass(frozen=True)
class LocalInfluxDB:
    url: str
    pid: int
    login: str = field(default="", repr=False)
    certificate: Path | None = None

    @property
    def environment(self) -> dict[str, str]:
        """All of the variables, so that none is inherited from a lab's own server."""
        return {
            "INFLUX_URL": self.url,
            "INFLUX_TOKEN": self.login,
            "INFLUX_ORG": "-",
            "INFLUX_BUCKET": DATABASE,
            "INFLUX_CA_CERT": str(self.certificate or ""),
        }

    def query(self, influxql: str, database: str = DATABASE) -> list[dict[str, Any]]:
        """One dictionary for each row, with its series' tags. `time` is in nanoseconds."""
        response = self.request("POST", "/query", fields={"q": influxql, "db": database, "epoch": "ns"})
        answer = response.json()
        results = answer.get("results", [answer])
        if errors := [result["error"] for result in results if "error" in result]:
            raise BootmatrixError(f"InfluxDB refused the query: {errors[0]}")
        return [
            series.get("tags", {}) | dict(zip(series["columns"], values, strict=True))
            for result in results
            for series in result.get("series", [])
            for values in series.get("values", [])
        ]

    def request(self, method: str, path: str, **arguments: Any) -> urllib3.BaseHTTPResponse:
        headers = {"Authorization": f"Basic {base64.b64encode(self.login.encode()).decode()}"}
        trust = ssl.create_default_context(cafile=self.certificate) if self.certificate else None
        with urllib3.PoolManager(ssl_context=trust, retries=False, timeout=_WAIT_SECONDS) as pool:
            return pool.request(method, self.url + path, headers=headers, **arguments)


@contextmanager
def local_influxdb(
    data_folder: Path, *, login: str = "", certificate: Path | None = None
) -> Iterator[LocalInfluxDB]:
    """A running server that has the database `bootmatrix`, and keeps its data in `data_folder`.

    `login`, as `user:password`, turns authentication on. `certificate`, a PEM file that also holds its key,
    turns TLS on. The variable BOOTMATRIX_INFLUXD names another 1.x `influxd` to run.
    """
    program = os.environ.get("BOOTMATRIX_INFLUXD") or unpacked_influxd()
    data_folder = data_folder.absolute()
    data_folder.mkdir(parents=True, exist_ok=True)
    configuration, log = data_folder / "influxdb.conf", data_folder / "influxd.log"
    url = _configure(configuration, bool(login), certificate)
    # setpriv ends the server even when this process is killed. INFLUXDB_* variables would override the file.
    command = ["setpriv", "--pdeathsig", "TERM", str(program), "run", "-config", str(configuration)]
    environment = {"PATH": os.defpath, "HOME": str(data_folder)}
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        server = LocalInfluxDB(url, process.pid, login, certificate)
        _wait_until_ready(server, process, log)
        if login:
            user, password = (part.replace("\\", "\\\\") for part in login.split(":", 1))
            user, password = user.replace('"', '\\"'), password.replace("'", "\\'")
            server.query(f"CREATE USER \"{user}\" WITH PASSWORD '{password}' WITH ALL PRIVILEGES")
        server.query(f"CREATE DATABASE {DATABASE}")
        yield server
    finally:
        process.terminate()
        try:
            process.wait(_WAIT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _configure(file: Path, auth: bool, certificate: Path | None) -> str:
    with ExitStack() as held:
        http_port, backup_port = (
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(2)
        )
    settings = {
        **{name: str(file.parent / name) for name in ("meta", "data", "wal")},
        "http_port": http_port,
        "backup_port": backup_port,
        "auth": auth,
        "https": certificate is not None,
        "certificate": str(certificate or ""),
    }
    as_toml = {name: json.dumps(value, ensure_ascii=False) for name, value in settings.items()}
    file.write_text(_CONFIGURATION.format(**as_toml), encoding="utf-8")
    return f"{'https' if certificate else 'http'}://127.0.0.1:{http_port}"


def _wait_until_ready(server: LocalInfluxDB, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(urllib3.exceptions.HTTPError):
            if server.request("GET", "/ping").status == 204:
                return
        time.sleep(0.1)
    last_lines = "\n".join(log.read_text(errors="replace").splitlines()[-5:])
    raise BootmatrixError(f"InfluxDB did not start. The end of {log}:\n{last_lines}")


def unpacked_influxd() -> Path:
    try:
        return unpacked("influxdb") / "usr/bin/influxd"
    except BootmatrixError as error:
        remedy = "Or set BOOTMATRIX_INFLUXD to the path of an InfluxDB 1.x influxd."
        raise BootmatrixError(f"{error} {remedy}") from error
