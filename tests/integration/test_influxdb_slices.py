"""Slices that share only a real InfluxDB."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from support.cli import bootmatrix
from support.influxdb import local_influxdb
from support.sweeps import STARTED, write_sweep

from bootmatrix.outputs.influx.follower import Follower
from bootmatrix.outputs.influx.lines import nanoseconds
from bootmatrix.outputs.influx.push import push_new, push_sources
from bootmatrix.outputs.influx.removal import delete_sources
from bootmatrix.util.errors import BootmatrixError, InputError

BOOTS = 6


@pytest.fixture
def server(tmp_path):
    with local_influxdb(tmp_path / "server", login="admin:secret") as server:
        yield server


@pytest.fixture
def write_slice(tmp_path):
    def write(number, host, **settings):
        started = STARTED + timedelta(minutes=number)
        settings = {"hosts": [host], "sweep": "it", "name": "o'clock \\", "rounds": 2} | settings
        folder = write_sweep(tmp_path / f"controller{number}", started=started, **settings)
        manifest = folder.read_manifest()
        (folder.path / "manifest.json").unlink()
        folder.write_manifest(manifest.model_copy(update={"slice": f"slice{number}"}))
        return folder

    return write


def the_sweep(server):
    [sweep] = server.query("SELECT * FROM sweep")
    for measurement in ("comparison", "geomean", "mitigation", "cell", "host"):
        assert {each["time"] for each in server.query(f'SELECT * FROM "{measurement}"')} == {sweep["time"]}
    assert sweep["start"] == str(sweep["time"])
    return sweep


def warnings(server):
    return [each["text"] for each in server.query("SELECT * FROM warning")][
        : int(the_sweep(server)["warnings"])
    ]


def test_slices_pushed_in_any_order_add_up_to_what_they_give_together(server, write_slice):
    first = write_slice(0, "skylake", faults={("skylake", "off", 1): "rejected"})
    second = write_slice(1, "zen", faults={("zen", "off", 2): "missing"})
    for folder in (second, first, second):
        push_sources([folder.path], server.environment)
    apart = the_sweep(server)
    assert (apart["ok"], apart["rejected"], apart["missing"]) == (2 * BOOTS - 2, 1, 1)
    assert "leave out 1 host of other slices" in warnings(server)[0]
    assert "Pushed 1 sweep, 11 boots" in push_sources([first.path, second.path], server.environment)
    assert the_sweep(server) | {"warnings": 0} == apart | {"warnings": 0}
    assert not any("other slices" in text for text in warnings(server))


def test_slices_that_end_at_once_lose_no_count(server, write_slice):
    folders = [write_slice(number, f"host{number}") for number in range(4)]
    for folder in folders:
        [journal] = folder.path.glob("hosts/*/journal.jsonl")
        later = journal.rename(journal.with_suffix(".later"))
        assert Follower(folder, server.environment).catch_up()
        later.rename(journal)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda folder: push_new(folder.path, server.environment), folders))
    sweep = the_sweep(server)
    assert (sweep["time"], sweep["ok"], sweep["missing"]) == (nanoseconds(STARTED), 4 * BOOTS, 0)


@pytest.mark.parametrize(
    ("host", "settings", "said"),
    [("skylake", {}, "skylake is recorded by two slices"), ("zen", {"runs": 2}, "a different experiment")],
)
def test_a_slice_that_clashes_is_refused_before_any_point(server, write_slice, host, settings, said):
    push_sources([write_slice(0, "skylake").path], server.environment)
    before = server.query("SELECT * FROM /.*/")
    with pytest.raises(InputError, match=said):
        push_sources([write_slice(1, host, **settings).path], server.environment)
    assert server.query("SELECT * FROM /.*/") == before


def test_a_slice_that_recorded_nothing_can_be_begun_again(server, write_slice):
    dead = write_slice(0, "skylake")
    dead.journal_file("skylake").unlink()
    assert Follower(dead, server.environment).catch_up()
    for folder in (write_slice(1, "skylake"), write_slice(2, "zen")):
        push_sources([folder.path], server.environment)
    assert (the_sweep(server)["ok"], the_sweep(server)["missing"]) == (2 * BOOTS, 0)


def test_a_token_that_may_only_write_needs_one_beside_it_that_reads(server, write_slice):
    for user, right in (("writer", "WRITE"), ("reader", "READ")):
        server.query(f"CREATE USER {user} WITH PASSWORD 'pass'")
        server.query(f"GRANT {right} ON bootmatrix TO {user}")
    writing, said = server.environment | {"INFLUX_TOKEN": "writer:pass"}, []
    push_sources([write_slice(0, "skylake").path], writing, said.append)
    assert ["set INFLUX_READ_TOKEN" in text for text in said] == [True]
    second = write_slice(1, "zen")
    with pytest.raises(BootmatrixError, match="INFLUX_READ_TOKEN could not query") as refusal:
        push_sources([second.path], writing | {"INFLUX_READ_TOKEN": "reader:wr0ng"})
    assert "wr0ng" not in str(refusal.value)
    push_sources([second.path], writing | {"INFLUX_READ_TOKEN": "reader:pass"}, said.append)
    assert (the_sweep(server)["ok"], len(said)) == (2 * BOOTS, 1)


def test_the_notes_of_all_slices_are_kept_and_a_deletion_takes_the_whole_sweep(server, write_slice):
    slices = {host: write_slice(number, host) for number, host in enumerate(("skylake", "zen"))}
    for host, folder in slices.items():
        bootmatrix("note", folder.path, host)
        bootmatrix("exclude", folder.path, "--host", host, "--round", 1, "--why", host)
        push_sources([folder.path], server.environment)
    assert (
        sorted(each["kind"] for each in server.query("SELECT * FROM note"))
        == ["exclusion"] * 2 + ["note"] * 2
    )
    assert (the_sweep(server)["ok"], the_sweep(server)["missing"]) == (BOOTS, 0)
    stranger = write_slice(2, "zen")
    assert delete_sources([stranger.path], server.environment, print).startswith("Deleted nothing")
    assert delete_sources([slices["zen"].path], server.environment, print).startswith("Deleted 1 sweep")
    assert server.query("SELECT * FROM /.*/") == []
