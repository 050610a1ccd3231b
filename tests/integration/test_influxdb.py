"""Pushing to a real InfluxDB, and reading back what it stored."""

import ipaddress
import itertools
import os
import subprocess
from datetime import timedelta
from unittest import mock

import psutil
import pytest
from support.cli import bootmatrix
from support.influxdb import local_influxdb
from support.sweeps import STARTED, Config, Metric, write_sweep
from support.tables import HEADER, write_table

from bootmatrix.analysis.compare import compare
from bootmatrix.outputs.influx import connection
from bootmatrix.results.sources import load_sources

LOGIN = "lab:hünter's 2"
MEASUREMENTS = ("sweep", "boot", "mitigation", "sample", "comparison", "geomean")
START_NS = int(STARTED.timestamp()) * 10**9


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with local_influxdb(tmp_path_factory.mktemp("influx db"), login=LOGIN) as server:
        yield server


@pytest.fixture
def server(running):
    running.query("DROP DATABASE bootmatrix; CREATE DATABASE bootmatrix")
    return running


def push(server, *sources, **variables):
    with mock.patch.dict(os.environ, server.environment | variables):
        return bootmatrix("push", *sources)


def pushed(server, *sources):
    finished = push(server, *sources)
    assert finished.status == 0, finished.stderr
    return {name: server.query(f'SELECT * FROM "{name}"') for name in MEASUREMENTS}


def failure(server, *sources, **variables):
    finished = push(server, *sources, **variables)
    assert (finished.status, finished.stdout) == (1, "")
    assert "The results stay on disk" in finished.stderr
    return finished.stderr


def columns(rows, *names):
    return sorted(tuple(row[name] for name in names) for row in rows)


def test_a_sweep_reads_back(server, tmp_path):
    faults = {("zen", "off", 1): "rejected", ("zen", "off", 2): "failed", ("zen", "stuff", 1): "missing"}
    sweep = write_sweep(tmp_path, hosts=("skylake", "zen"), faults=faults, simulated=True)
    stored, dataset = pushed(server, sweep.path), load_sources([sweep.path])
    analysis = compare(dataset)

    names = ("sweep", "host", "config", "round", "workload", "metric", "value", "unit", "simulated")
    assert columns(stored["sample"], *names) == sorted(dataset.samples.select(names).rows())
    assert {row["time"] % 10**9 for row in stored["sample"]} == {1, 2, 3}
    names = ("host", "config", "baseline", "ratio", "low", "high", "verdict")
    for measurement, estimates, more in (
        ("comparison", analysis.comparisons, ("workload", "metric", "primary")),
        ("geomean", analysis.geomeans, ("index",)),
    ):
        expected = sorted(tuple(getattr(one, name) for name in names + more) for one in estimates)
        assert columns(stored[measurement], *names, *more) == expected
    assert columns(stored["sweep"], "time", "id", "ok", "rejected", "failed", "missing", "seconds") == [
        (START_NS, dataset.sweep_id, 27, 1, 1, 1, 16 * 90)
    ]
    assert columns(server.query("SELECT * FROM boot WHERE outcome = 'failed'"), "cpu", "cause") == [
        ("AMD Ryzen 7 1700", "did not come back")
    ]
    meltdown = server.query("SELECT * FROM mitigation WHERE host = 'skylake' AND vulnerability = 'meltdown'")
    assert columns(meltdown, "config", "raw", "active", "protected") == [
        ("default", "Mitigation: PTI", True, True),
        ("off", "Vulnerable", False, False),
        ("stuff", "Mitigation: PTI", True, True),
    ]


def test_tags_and_field_types_are_as_documented(server, tmp_path):
    pushed(server, write_sweep(tmp_path, rounds=2).path)
    boot = {"experiment", "host", "cpu", "config"}
    assert {
        name: {row["tagKey"] for row in server.query(f'SHOW TAG KEYS FROM "{name}"')} for name in MEASUREMENTS
    } == {
        "sweep": {"experiment"},
        "boot": boot,
        "mitigation": {"experiment", "host", "config", "vulnerability"},
        "sample": boot | {"workload", "metric"},
        "comparison": boot | {"workload", "metric", "baseline"},
        "geomean": boot | {"baseline", "index"},
    }
    assert {row["fieldType"] for row in server.query("SHOW FIELD KEYS")} == {"float", "string", "boolean"}


def test_a_push_during_a_sweep_is_replaced_by_the_last_one(server, tmp_path):
    sweep = write_sweep(tmp_path)
    whole = pushed(server, sweep.path)
    assert pushed(server, sweep.path) == whole
    server.query("DROP DATABASE bootmatrix; CREATE DATABASE bootmatrix")
    journal = sweep.journal_file("skylake")
    lines = journal.read_bytes().splitlines(keepends=True)
    for count in (0, 3, len(lines)):
        journal.write_bytes(b"".join(lines[:count]))
        stored = pushed(server, sweep.path)
        assert len(stored["boot"]) == count
    assert stored == whole


def test_a_history_adds_no_series(server, tmp_path):
    write_sweep(tmp_path, rounds=2)
    first = pushed(server, tmp_path)
    series = server.query("SHOW SERIES FROM sample")
    write_sweep(tmp_path, rounds=2, started=STARTED + timedelta(days=1))
    assert len(pushed(server, tmp_path)["sample"]) == 2 * len(first["sample"])
    assert server.query("SHOW SERIES FROM sample") == series


@pytest.mark.parametrize("time", ["", "2026-03-01"])
def test_no_imported_sample_overwrites_another(server, tmp_path, time):
    places = itertools.product(["a", "b"], [1, 2], ["old", "new"], range(1100))
    rows = [
        f"h,c,{number},w,m,{value},s,lower,{sweep},{group},{time}"
        for value, (sweep, number, group, _) in enumerate(places, start=1)
    ]
    rows.append(f"h,c,1,w,m,0.5,s,lower,b,old,{time}")
    table = write_table(tmp_path, *rows, header=f"{HEADER},sweep,group,time")
    stored = pushed(server, table)
    assert sorted(row["value"] for row in stored["sample"]) == [0.5, *range(1, 8801)]
    assert (len(stored["boot"]), len(stored["sweep"])) == (8, 2)
    assert pushed(server, table) == stored


def test_a_phoronix_result_is_pushed(server, tmp_path):
    bootmatrix("export", write_sweep(tmp_path, rounds=2).path, "--output", tmp_path / "composite.xml")
    finished = push(server, tmp_path / "composite.xml")
    assert finished.stdout == (
        f"Pushed 1 sweep, 3 boots, 30 samples, 10 comparisons to 'bootmatrix' at {server.url}\n"
    )
    assert columns(server.query("SELECT * FROM comparison"), "verdict") == [("inconclusive",)] * 10


def test_any_name_stays_text(server, tmp_path):
    names = ["a" + "".join(marks) + "z" for marks in itertools.product(' ,="\\µ', repeat=3)]
    changed = {"end\\": "end\uff3c", "two\nlines": "two\u240alines"}
    changed |= {name: name.replace("\\ ", "\uff3c ") for name in names}
    workloads = {name: {"m": Metric(5, name, "higher")} for name in [*names, *changed]}
    configs = {"default": Config(), "#off": Config()}
    sweep = write_sweep(tmp_path, rounds=1, runs=1, workloads=workloads, configs=configs, sweep='"s\\')
    stored = pushed(server, sweep.path)
    expected = {(changed.get(name, name), name.replace("\n", " "), '"s\\') for name in workloads}
    assert set(columns(stored["sample"], "workload", "unit", "sweep")) == expected
    assert len(stored["sample"]) == 2 * len(workloads)


@pytest.mark.parametrize("name", ["a\\ b\\,c", 'a\\ b\\="c', "a\\\\ b\\,c"])
def test_a_backslash_before_a_space_is_stored_as_its_look_alike(server, tmp_path, name):
    configs = {"default": Config(), name: Config()}
    sweep = write_sweep(tmp_path, rounds=2, hosts=(name,), configs=configs, name=name)
    stored, shown = pushed(server, sweep.path), name.replace("\\ ", "\uff3c ")
    expected = [(shown, shown, config) for config in (shown, shown, "default", "default")]
    assert columns(stored["boot"], "experiment", "host", "config") == expected


def test_whole_and_extreme_values_are_floats_and_equal_runs_stay_apart(server, tmp_path):
    values = ["25", "24.6", "24.6", "0", "-3", "1e-7", "1e22", "0.1234567890123456"]
    rows = (f"h,c,1,w,m,{value},s,lower,2026-03-01" for value in values)
    stored = pushed(server, write_table(tmp_path, *rows, header=f"{HEADER},time"))
    assert [float(row["value"]) for row in stored["sample"]] == list(map(float, values))


def test_a_partial_write_is_a_failure(server, tmp_path):
    server.request("POST", "/write?db=bootmatrix", body=f"sample value=25i {START_NS}")
    message = failure(server, write_sweep(tmp_path, rounds=1).path)
    assert "stored only some of the points" in message
    assert "field type conflict" in message


def test_results_older_than_the_retention_are_a_failure(server, tmp_path):
    server.query("CREATE RETENTION POLICY brief ON bootmatrix DURATION 1h REPLICATION 1")
    sweep = write_sweep(tmp_path, rounds=1, started=STARTED.replace(year=2020))
    assert "unlimited retention" in failure(server, sweep.path, INFLUX_BUCKET="bootmatrix/brief")


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"INFLUX_TOKEN": "lab:swordfish"}, "INFLUX_TOKEN was refused"),
        ({"INFLUX_TOKEN": "swordfish"}, "INFLUX_TOKEN was refused"),
        ({"INFLUX_TOKEN": ""}, "wants a login"),
        ({"INFLUX_BUCKET": "absent"}, "'absent' was not found"),
        ({"INFLUX_BUCKET": "bootmatrix/absent"}, "'bootmatrix/absent' was not found"),
    ],
)
def test_a_refusal_names_its_cause(server, tmp_path, monkeypatch, variables, cause):
    monkeypatch.setattr(connection, "RETRY", connection.RETRY.new(backoff_factor=0))
    message = failure(server, write_sweep(tmp_path, rounds=1).path, **variables)
    assert cause in message
    assert "swordfish" not in message
    assert server.query("SHOW SERIES") == []


def test_the_wrong_scheme_or_path_is_explained(server, tmp_path):
    sweep = write_sweep(tmp_path, rounds=1).path
    assert "TLS failed" in failure(server, sweep, INFLUX_URL=server.url.replace("http", "https"))
    assert "not seem to be InfluxDB" in failure(server, sweep, INFLUX_URL=f"{server.url}/grafana")


def test_tls_is_verified(tmp_path, monkeypatch):
    pem = tmp_path / "server.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    sweep = write_sweep(tmp_path, rounds=1).path
    with local_influxdb(tmp_path / "server", certificate=pem) as server:
        assert "certificate is not trusted" in failure(server, sweep, INFLUX_CA_CERT="")
        assert server.query("SHOW SERIES") == []
        assert len(pushed(server, sweep)["boot"]) == 3
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert push(server, sweep, INFLUX_CA_CERT="").stdout.startswith("Pushed 1 sweep")


def test_the_local_server_stays_on_loopback_stops_and_keeps_its_data(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "RETRY", connection.RETRY.new(backoff_factor=0))
    sweep = write_sweep(tmp_path, rounds=1).path
    with local_influxdb(tmp_path / "server") as server:
        boots = pushed(server, sweep)["boot"]
        sockets = psutil.Process(server.pid).net_connections()
        assert sockets
        assert all(ipaddress.ip_address(one.laddr.ip).is_loopback for one in sockets)
    assert not psutil.pid_exists(server.pid)
    assert "Connection refused" in failure(server, sweep)
    with local_influxdb(tmp_path / "server") as again:
        assert again.query("SELECT * FROM boot") == boots
