"""Histories in a real InfluxDB: their changes, pushing only what is new, and a server that dies."""

import os
import signal

import pytest
from support.histories import night, speeds, write_history
from support.influxdb import local_influxdb
from support.sweeps import write_sweep

from bootmatrix.analysis.history.changes import find_changes
from bootmatrix.outputs.influx import connection, ledger
from bootmatrix.outputs.influx.push import push_new, push_sources
from bootmatrix.results.sources import load_sweeps
from bootmatrix.util.errors import BootmatrixError

EMPTY = "DROP DATABASE bootmatrix; CREATE DATABASE bootmatrix"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with local_influxdb(tmp_path_factory.mktemp("influxdb"), login="lab:swordfish") as server:
        yield server


@pytest.fixture
def server(running):
    running.query(EMPTY)
    return running


def everything(server):
    names = [row["name"] for row in server.query("SHOW MEASUREMENTS")]
    return {name: server.query(f'SELECT * FROM "{name}" GROUP BY *') for name in names}


def after_an_update(number):
    return {"configs": speeds(default=0.8), "hosts": {"skylake": {"bios": "1.50"}}} if number >= 4 else {}


def test_a_history_brings_its_changes_and_a_second_push_changes_nothing(server, tmp_path):
    write_history(tmp_path, 8, after_an_update)
    assert "2 changes" in push_sources([tmp_path], server.environment)
    stored = everything(server)
    names = ("experiment", "host", "config", "workload", "metric", "kind", "sweep", "ratio", "cause")
    assert [tuple(row[name] for name in names) for row in stored["change"]] == [
        tuple(getattr(change, name) for name in names) for change in find_changes(load_sweeps([tmp_path]))
    ]
    assert {(row["time"], row["cpu"], row["cause"]) for row in stored["change"]} == {
        (int(night(4).timestamp()) * 10**9, "Intel Xeon E3-1280 v5", "BIOS (1.50 against 1.40)")
    }
    push_sources([tmp_path], server.environment)
    assert everything(server) == stored


def test_pushing_night_by_night_comes_to_the_same_as_one_push(server, tmp_path):
    results = tmp_path / "results"
    assert push_new(results, server.environment).startswith("Pushed 0 sweeps")
    (results / "nightly").mkdir(parents=True)
    for sweep in write_history(tmp_path / "future", 9, after_an_update):
        sweep.path.rename(results / "nightly" / sweep.path.name)
        assert push_new(results, server.environment).startswith("Pushed 1 sweep, 6 boots")
    nightly = everything(server)
    assert len(nightly["change"]) == 2
    server.query(EMPTY)
    push_sources([results], server.environment)
    assert everything(server) == nightly


def test_a_sweep_is_new_again_when_it_grew_or_to_another_database(server, tmp_path):
    sweep = write_sweep(tmp_path, rounds=1)
    journal = sweep.journal_file("skylake")
    whole = journal.read_bytes()
    journal.write_bytes(whole.splitlines(keepends=True)[0])
    assert push_new(tmp_path, server.environment).startswith("Pushed 1 sweep, 1 boot,")
    journal.write_bytes(whole)
    assert push_new(tmp_path, server.environment).startswith("Pushed 1 sweep, 3 boots")

    other = server.environment | {"INFLUX_BUCKET": "other"}
    with pytest.raises(BootmatrixError, match="'other' was not found"):
        push_new(tmp_path, other)
    server.query("CREATE DATABASE other")
    assert push_new(tmp_path, other).startswith("Pushed 1 sweep")
    assert push_new(tmp_path, server.environment).startswith("Pushed 0 sweeps")

    marker = sweep.path / ledger.MARKER
    assert "swordfish" not in marker.read_text()
    marker.write_text("{damaged")
    assert push_new(tmp_path, server.environment).startswith("Pushed 1 sweep")


@pytest.mark.parametrize("push", [push_new, lambda folder, variables: push_sources([folder], variables)])
def test_a_server_killed_in_mid_push_loses_nothing_after_the_next(server, tmp_path, monkeypatch, push):
    results = tmp_path / "results"
    write_history(results, 8, after_an_update)
    push_sources([results], server.environment)
    monkeypatch.setattr("bootmatrix.outputs.influx.lines.BATCH_LINES", 25)
    monkeypatch.setattr(connection, "RETRY", connection.RETRY.new(backoff_factor=0))
    # The restarted server gets another port, and must still count as the same one.
    monkeypatch.setattr(ledger, "database_of", lambda _: "the same")
    write, sent = connection.Connection.write, []

    def write_and_kill(self, lines):
        write(self, lines)
        sent.append(lines)
        if len(sent) == 9:
            os.kill(doomed.pid, signal.SIGKILL)

    monkeypatch.setattr(connection.Connection, "write", write_and_kill)
    with local_influxdb(tmp_path / "server") as doomed, pytest.raises(BootmatrixError, match="failed after"):
        push(results, doomed.environment)
    with local_influxdb(tmp_path / "server") as restarted:
        assert 0 < len(everything(restarted)["sweep"]) < 8
        push(results, restarted.environment)
        assert everything(restarted) == everything(server)
