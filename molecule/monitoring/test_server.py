"""The InfluxDB that monitoring.yml has stood up on the guest, reached through an SSH tunnel."""

import dataclasses
import socket
import subprocess
import time
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support.scripts import import_script
from support.sweeps import write_sweep

from bootmatrix.analysis.compare import compare
from bootmatrix.outputs.influx.push import push_sources
from bootmatrix.results.sources import load_sources
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.virtual.guests import find_guest

GUEST = find_guest("sandybridge")
VARIABLES = YAML(typ="safe").load(Path(__file__).parent / "inventory/hosts.yml")["influxdb"]["vars"]


def on_guest(script):
    return subprocess.run([*GUEST.ssh_command, script], capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def stranger():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ssh, *rest = GUEST.ssh_command
    forward = ["-N", "-S", "none", "-o", "ExitOnForwardFailure=yes", "-L", f"127.0.0.1:{port}:127.0.0.1:8086"]
    with subprocess.Popen([ssh, *forward, *rest], stdin=subprocess.DEVNULL) as tunnel:
        try:
            while not is_listening(port):
                assert tunnel.poll() is None, "the tunnel could not be opened"
                time.sleep(0.2)
            yield import_script("local_influxdb").LocalInfluxDB(f"http://127.0.0.1:{port}", tunnel.pid)
        finally:
            tunnel.terminate()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def writer(stranger):
    return dataclasses.replace(stranger, login=f"bootmatrix:{VARIABLES['influxdb_write_password']}")


@pytest.fixture(scope="module")
def reader(stranger):
    return dataclasses.replace(stranger, login=f"grafana:{VARIABLES['influxdb_read_password']}")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    return write_sweep(tmp_path_factory.mktemp("results"), rounds=3, runs=2).path


@pytest.mark.parametrize("login", ["", "admin:", "admin:admin", "grafana:wrong"])
def test_nothing_is_read_or_written_without_a_password(stranger, login):
    client = dataclasses.replace(stranger, login=login)
    assert client.request("GET", "/query", fields={"q": "SHOW DATABASES"}).status == 401
    assert client.request("POST", "/write?db=bootmatrix", body=b"probe value=1").status == 401


def test_a_push_is_read_back_with_the_numbers_of_compare(writer, reader, sweep):
    push_sources([sweep], writer.environment)
    dataset = load_sources([sweep])
    stored = [row["value"] for row in reader.query('SELECT "value" FROM "sample"')]
    assert sorted(stored) == pytest.approx(sorted(dataset.samples["value"]))
    rows = reader.query('SELECT "ratio", "config", "workload", "metric" FROM "comparison"')
    expected = {(one.config, one.workload, one.metric): one.ratio for one in compare(dataset).comparisons}
    assert len(expected) == 10
    assert {(row["config"], row["workload"], row["metric"]): row["ratio"] for row in rows} == expected


def test_each_account_can_do_only_its_own_job(writer, reader, sweep):
    with pytest.raises(BootmatrixError, match="the push to"):
        push_sources([sweep], reader.environment)
    for client, statement in ((writer, 'SELECT * FROM "sample"'), (reader, "SHOW USERS")):
        with pytest.raises(BootmatrixError, match="not authorized"):
            client.query(statement)


def test_results_are_kept_for_ever(stranger):
    admin = dataclasses.replace(stranger, login=f"admin:{VARIABLES['influxdb_admin_password']}")
    assert [row["duration"] for row in admin.query("SHOW RETENTION POLICIES ON bootmatrix")] == ["0s"]


def test_it_starts_at_boot_and_listens_on_loopback_only():
    enabled, *sockets = on_guest("systemctl is-enabled influxdb; ss -Hltnp").splitlines()
    assert enabled == "enabled"
    assert {line.split()[3] for line in sockets if "influxd" in line} == {"127.0.0.1:8086", "127.0.0.1:8088"}


def test_no_log_holds_a_password():
    journal = on_guest("journalctl --no-pager --all --output=export | tr -cd '[:print:]\\n'")
    assert "Listening on HTTP" in journal
    assert "throwaway-" not in journal
    assert on_guest("grep -rl throwaway- /var/log /etc/influxdb /root /tmp || true") == ""
