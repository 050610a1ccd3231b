"""The process that pushes boots while their sweep runs."""

import os
import socket
import subprocess
import sys
import time

import psutil
import pytest
from support.influxdb import local_influxdb
from support.sweeps import as_extended, write_sweep

from bootmatrix.outputs.influx.follower import LOG, Follower
from bootmatrix.outputs.influx.live import follow
from bootmatrix.outputs.influx.push import push_sources
from bootmatrix.sweep.start import finish
from bootmatrix.util.processes import ProcessId


@pytest.fixture
def server(tmp_path):
    with local_influxdb(tmp_path / "server") as server:
        yield server


@pytest.fixture
def sweep(tmp_path):
    """A running sweep that has no boot yet, and the boots that it will have."""
    folder = write_sweep(tmp_path / "results", rounds=2, faults={("skylake", "off", 2): "rejected"})
    boots = folder.read_journal("skylake").boots
    folder.journal_file("skylake").unlink()
    (folder.path / ".running.json").write_text("{}")
    yield folder, boots
    finish(folder, tmp_path / "work")


def start_following(folder, variables, monkeypatch, owner=None):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    before = set(psutil.Process().children())
    follow(folder.path, ProcessId.of(owner or os.getpid()))
    return [ProcessId.of(child.pid) for child in set(psutil.Process().children()) - before]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_boots_appear_while_the_sweep_runs(server, sweep, tmp_path, monkeypatch):
    folder, boots = sweep
    [follower] = start_following(folder, server.environment, monkeypatch)
    folder.append_boot(boots[0])
    wait_until(lambda: len(server.query("SELECT * FROM sample")) == 15)
    for boot in boots[1:]:
        folder.append_boot(boot)
    finish(folder, tmp_path / "work")
    wait_until(lambda: not follower.is_alive())

    def of_boots():
        return [server.query(f"SELECT * FROM {name} GROUP BY *") for name in ("boot", "sample", "mitigation")]

    live = of_boots()
    assert [len(rows) for rows in live] == [6, 75, 12]
    assert server.query("SELECT * FROM comparison, sweep") == []
    push_sources([folder.path], server.environment)
    assert of_boots() == live


def test_a_silent_server_holds_nothing_up_and_the_follower_ends_with_its_owner(sweep, monkeypatch):
    folder, boots = sweep
    owner = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    with owner, socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(120)
        variables = {"INFLUX_URL": f"http://127.0.0.1:{silent.getsockname()[1]}", "INFLUX_TOKEN": "swordfish"}
        [follower] = start_following(folder, variables, monkeypatch, owner.pid)
        folder.append_boot(boots[0])
        with silent.accept()[0]:
            folder.append_boot(boots[1])
            assert follower.is_alive()
            assert "swordfish" not in " ".join(psutil.Process(follower.pid).cmdline())
    wait_until(lambda: not follower.is_alive())
    assert "the server did not answer" in (folder.path / LOG).read_text()


def test_boots_that_were_refused_are_sent_later(server, sweep):
    folder, boots = sweep
    follower = Follower(folder, server.environment | {"INFLUX_BUCKET": "later"})
    for boot in boots[:2]:
        folder.append_boot(boot)
        assert not follower.catch_up()
    assert (folder.path / LOG).read_text().count("'later' was not found") == 1
    server.query("CREATE DATABASE later")
    assert follower.catch_up()
    assert len(server.query("SELECT * FROM boot", "later")) == 2

    server.query("DROP MEASUREMENT boot", "later")
    folder.append_boot(boots[2])
    assert follower.catch_up()
    assert len(server.query("SELECT * FROM boot", "later")) == 1


def test_nothing_starts_without_a_server(sweep, monkeypatch):
    assert start_following(sweep[0], {"INFLUX_URL": ""}, monkeypatch) == []


def test_what_ansible_loads_before_it_forks_has_no_polars():
    code = (
        "import sys, ansible_collections.bootmatrix.lab.plugins.action._start\nprint('polars' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_an_extension_is_followed_and_its_comparison_replaces_the_first(server, tmp_path):
    folder = as_extended(write_sweep(tmp_path / "results", rounds=6), 3, ["off"], drift=1.5)
    journal, extension = folder.journal_file("skylake"), folder.extension_file("skylake", 1)
    whole, planned = journal.read_text(), extension.read_text()
    journal.write_text("".join(whole.splitlines(keepends=True)[:6]))
    extension.unlink()
    push_sources([folder.path], server.environment)
    follower = Follower(folder, server.environment)
    assert follower.catch_up()
    extension.write_text(planned)
    journal.write_text(whole)
    assert follower.catch_up()
    assert len(server.query("SELECT * FROM sample")) == 12 * 15
    push_sources([folder.path], server.environment)
    [sweep] = server.query("SELECT * FROM sweep")
    [mean] = server.query("""SELECT * FROM geomean WHERE config = 'off' AND "index" = 'all'""")
    assert (sweep["ok"], sweep["missing"], "99% intervals" in mean["warning"]) == (12, 0, True)
    assert mean["ratio"] == pytest.approx((3 * 1.5 * 1.1) ** (1 / 3), rel=0.03)
