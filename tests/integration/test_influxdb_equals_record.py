"""After a push, a real InfluxDB holds what a first push of the same files would have given it."""

import json
import os
import shutil
from datetime import timedelta
from itertools import count
from urllib.parse import parse_qs

import pytest
from support.cli import bootmatrix
from support.histories import speeds, write_history
from support.influx_stand_in import stand_in
from support.influxdb import local_influxdb
from support.sweeps import STARTED, Config, Metric, write_sweep
from support.tables import HEADER

from bootmatrix.outputs.influx import connection
from bootmatrix.outputs.influx.connection import WriteError
from bootmatrix.outputs.influx.follower import Follower
from bootmatrix.outputs.influx.push import push_new, push_sources
from bootmatrix.results.running import Running
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.record_files import write_record

NUMBERS = count()
STORED = (204, b"")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with local_influxdb(tmp_path_factory.mktemp("influxdb"), login="admin:secret") as running:
        running.query("CREATE USER writer WITH PASSWORD 'secret'")
        yield running


class Database:
    """A new one, which is pushed to by a user who may only write."""

    def __init__(self, server):
        self.server, self.name = server, f"d{next(NUMBERS)}"
        server.query(f"CREATE DATABASE {self.name}; GRANT WRITE ON {self.name} TO writer")
        self.variables = server.environment | {"INFLUX_TOKEN": "writer:secret", "INFLUX_BUCKET": self.name}

    def push(self, *paths):
        return push_sources(list(paths), self.variables)

    def column(self, measurement, name):
        return sorted(row[name] for row in self.server.query(f'SELECT * FROM "{measurement}"', self.name))

    def points(self):
        names = [row["name"] for row in self.server.query("SHOW MEASUREMENTS", self.name)]
        return sorted(
            json.dumps(
                [name, {key: value for key, value in row.items() if value is not None}], sort_keys=True
            )
            for name in names
            for row in self.server.query(f'SELECT * FROM "{name}"', self.name)
        )

    def assert_equals(self, *paths):
        fresh = Database(self.server)
        fresh.push(*paths)
        assert self.points() == fresh.points() != []


@pytest.fixture
def database(server):
    return Database(server)


def keep_boots(sweep, number, host="skylake"):
    journal = sweep.journal_file(host)
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:number]))


def table(file, *values, times=("2026-03-01",)):
    file.parent.mkdir(exist_ok=True)
    rows = (
        f"h,{config},{number},w,m,{value},s,lower,{time}"
        for time in times
        for config in "ab"
        for number, value in enumerate(values, start=1)
    )
    file.write_text("\n".join([f"{HEADER},time", *rows]))
    return file


@pytest.mark.parametrize("boots", [14, 3], ids=["a boot", "the intervals too"])
def test_what_is_withdrawn_goes_and_the_neighbours_stay(database, tmp_path, boots):
    sweep = write_sweep(tmp_path, hosts=("skylake", "zen"))
    write_sweep(tmp_path, name="other")
    database.push(tmp_path)
    assert "stale" not in database.push(sweep.path)
    keep_boots(sweep, boots)
    assert "stale points" in database.push(sweep.path)
    database.assert_equals(tmp_path)
    assert "stale" not in database.push(sweep.path)


def test_any_name_can_be_deleted(database, tmp_path):
    odd = 'it\'s "a\\b", =µ; x\\,y'
    configs = {"default": Config(), odd: Config()}
    workloads = {odd: {"m": Metric(5, odd, "higher")}}
    sweep = write_sweep(tmp_path, name=odd, hosts={odd: {}}, rounds=2, configs=configs, workloads=workloads)
    database.push(sweep.path)
    keep_boots(sweep, 1, odd)
    database.push(sweep.path)
    database.assert_equals(sweep.path)


def test_the_list_of_points_moves_with_a_sweep(database, tmp_path):
    sweep = write_sweep(tmp_path / "here")
    database.push(sweep.path)
    keep_boots(sweep, 7)
    moved = (tmp_path / "here").rename(tmp_path / "there")
    database.push(moved)
    database.assert_equals(moved)


def test_boots_that_were_pushed_live_are_known(database, tmp_path):
    sweep = write_sweep(tmp_path)
    assert Follower(sweep, database.variables).catch_up()
    keep_boots(sweep, 7)
    database.push(sweep.path)
    database.assert_equals(sweep.path)


def test_the_points_of_a_push_that_broke_off_are_known(database, tmp_path, monkeypatch):
    sweep, write = write_sweep(tmp_path), connection.Connection.write

    def write_and_fail(self, lines):
        write(self, lines)
        raise WriteError("the answer was lost")

    with monkeypatch.context() as patch:
        patch.setattr("bootmatrix.outputs.influx.lines.BATCH_LINES", 200)
        patch.setattr(connection.Connection, "write", write_and_fail)
        with pytest.raises(BootmatrixError, match="the answer was lost"):
            database.push(sweep.path)
    keep_boots(sweep, 3)
    database.push(sweep.path)
    database.assert_equals(sweep.path)


def test_a_step_stays_when_its_sweep_is_pushed_alone_and_goes_with_its_evidence(database, tmp_path):
    sweeps = write_history(tmp_path, 8, lambda night: {"configs": speeds(off=0.8 if night >= 5 else 1)})
    push_new(tmp_path, database.variables)
    database.push(sweeps[5].path)
    assert database.column("change", "kind") == ["cost", "value"]
    keep_boots(sweeps[7], 0)
    push_new(tmp_path, database.variables)
    assert database.column("change", "kind") == []
    database.assert_equals(tmp_path)


@pytest.mark.parametrize("time", ["2026-03-01", ""])
def test_an_edited_table_replaces_itself(database, tmp_path, time):
    file = table(tmp_path / "results.csv", 1, 2, 3, times=[time])
    os.utime(file, (1e9, 1e9))
    database.push(file)
    database.push(table(file, 4, times=[time]))
    assert database.column("sample", "value") == [4, 4]
    database.assert_equals(file)


def test_a_sweep_that_is_cut_from_a_table_goes_but_a_new_file_takes_nothing(database, tmp_path):
    file = table(tmp_path / "results.csv", 1, 2, times=["2026-03-01", "2026-03-02"])
    database.push(file)
    database.push(table(file, 1, 2))
    database.assert_equals(file)
    database.push(table(file, 3, times=["2026-03-05"]))
    assert database.column("sample", "value") == [1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("time", ["2026-03-01", ""])
def test_two_tables_with_one_name_stay_apart_in_any_order(database, tmp_path, time):
    first = table(tmp_path / "a" / "results.csv", 1, 2, times=[time])
    second = table(tmp_path / "b" / "results.csv", 3, 4, times=[time])
    for file in (first, second):
        os.utime(file, (1e9, 1e9))
    for files in ([first], [second], [second, first], [second]):
        database.push(*files)
    assert database.column("sample", "value") == [1, 1, 2, 2, 3, 3, 4, 4]
    assert len(set(database.column("sweep", "id"))) == 2
    database.assert_equals(first, second)
    database.push(table(second, 5, times=[time]))
    assert database.column("sample", "value") == [1, 1, 2, 2, 5, 5]


def test_a_copy_of_a_table_is_the_same_sweep(database, tmp_path):
    file = table(tmp_path / "a" / "results.csv", 1, 2)
    database.push(file)
    database.push(shutil.copytree(file.parent, tmp_path / "b") / file.name)
    database.assert_equals(file)


def test_a_push_goes_on_and_says_so_where_nothing_can_be_noted(database, tmp_path, monkeypatch):
    file = table(tmp_path / "results.csv", 1)
    monkeypatch.setenv("XDG_STATE_HOME", str(file))
    assert "a later push may leave stale points" in database.push(file)
    assert database.column("sample", "value") == [1, 1]


def command(database, monkeypatch, *words, **variables):
    for name, value in (database.variables | variables).items():
        monkeypatch.setenv(name, value)
    return bootmatrix(*words)


def test_a_push_follows_an_exclusion_and_its_undo(database, tmp_path):
    sweep = write_sweep(tmp_path, hosts=("skylake", "zen"), rounds=3, faults={("zen", "off", 2): "failed"})
    push_new(tmp_path, database.variables)
    before, why = database.points(), 'a "b\\", c=d\n<i>'
    choices = [("--host", "zen", "--round", 2), ("--host", "skylake", "--workload", "syscall")]
    for choice in choices:
        assert "bootmatrix push" in bootmatrix("exclude", sweep.path, *choice, "--why", why).stderr
    database.push(sweep.path)
    database.assert_equals(sweep.path)
    assert database.column("boot", "outcome") == ["ok"] * 15
    assert [database.column("host", name) for name in ("excluded", "missing")] == [[0, 3], [0, 0]]
    assert {text.partition("): ")[2] for text in database.column("note", "text")} == {why.replace("\n", " ")}
    for choice in choices:
        bootmatrix("exclude", sweep.path, *choice, "--undo")
    # The boots are again those that the nightly job pushed, and the database is not.
    push_new(tmp_path, database.variables)
    assert database.points() == before


def overlapping(tmp_path, seconds=45):
    """Two sweeps of one experiment on the same hosts, whose boots alternate."""
    starts = {"a": STARTED, "b": STARTED + timedelta(seconds=seconds)}
    sweeps = [
        write_sweep(tmp_path / name, started=start, hosts=("skylake", "zen"), rounds=2)
        for name, start in starts.items()
    ]
    for sweep in sweeps:
        bootmatrix("note", sweep.path, "a note")
        bootmatrix("exclude", sweep.path, "--host", "zen", "--round", 1, "--why", "a reason")
    return sweeps


@pytest.mark.parametrize("seconds", [45, -0.5, 0.5], ids=["earlier", "later", "with the same id"])
def test_a_deletion_leaves_a_sweep_that_overlaps_in_time(database, tmp_path, monkeypatch, seconds):
    gone, kept = overlapping(tmp_path, seconds)
    database.push(kept.path)
    alone = database.points()
    database.push(gone.path)
    both = database.points()
    assert len(both) == 2 * len(alone)
    deleted = command(database, monkeypatch, "push", "--delete", gone.path)
    assert (deleted.status, f"{gone.path.name} of retbleed" in deleted.stdout) == (0, True)
    assert database.points() == alone
    for reader in ("", "admin:secret"):
        again = command(database, monkeypatch, "push", "--delete", gone.path, INFLUX_READ_TOKEN=reader)
        assert (again.status, again.stdout[:15]) == (0, "Deleted nothing")
    push_new(tmp_path / "a", database.variables)
    assert database.points() == alone
    database.push(gone.path)
    assert database.points() == both
    bootmatrix("note", gone.path, "The nightly job pushes it again.")
    assert "Pushed 1 sweep" in push_new(tmp_path / "a", database.variables)


def test_without_its_list_a_sweep_is_deleted_by_asking_the_database(database, tmp_path, monkeypatch):
    gone, kept = overlapping(tmp_path)
    database.push(gone.path, kept.path)
    both = database.points()
    shutil.rmtree(gone.path / ".pushed")
    refused = command(database, monkeypatch, "push", "--delete", gone.path)
    assert (refused.status, "Set INFLUX_READ_TOKEN" in refused.stderr) == (2, True)
    for words in ([tmp_path / "nowhere", kept.path], ["--emptied", kept.path]):
        assert command(database, monkeypatch, "push", "--delete", *words).status == 2
    assert database.points() == both
    command(database, monkeypatch, "push", "--delete", gone.path, INFLUX_READ_TOKEN="admin:secret")
    database.assert_equals(kept.path)


def test_a_table_is_deleted_and_another_of_its_name_stays(database, tmp_path, monkeypatch):
    kept, gone = (table(tmp_path / name / "results.csv", value) for name, value in (("a", 1), ("b", 2)))
    database.push(kept, gone)
    assert command(database, monkeypatch, "push", "--delete", gone).status == 0
    database.assert_equals(kept)


def test_a_deletion_that_is_refused_says_so_and_can_be_repeated(database, tmp_path, monkeypatch):
    sweep = write_sweep(tmp_path, rounds=1)
    database.push(sweep.path)
    refused = command(database, monkeypatch, "push", "--delete", sweep.path, INFLUX_TOKEN="writer:wrong")
    assert (refused.status, "did not delete the points" in refused.stderr) == (1, True)
    write_record(sweep.running_file, Running(owner=Owner.of(os.getpid()), work=tmp_path))
    assert "is still running" in command(database, monkeypatch, "push", "--delete", sweep.path).stderr
    database.assert_equals(sweep.path)
    sweep.running_file.unlink()
    assert command(database, monkeypatch, "push", "--delete", sweep.path).status == 0
    assert database.points() == []


def push_twice(server, tmp_path, monkeypatch):
    monkeypatch.setenv("INFLUX_URL", server.url)
    monkeypatch.setenv("INFLUX_TOKEN", "swordfish")
    sweep = write_sweep(tmp_path)
    assert bootmatrix("push", sweep.path).status == 0
    keep_boots(sweep, 14)
    return sweep, bootmatrix("push", sweep.path)


def test_a_server_that_cannot_delete_gets_the_push_and_the_stale_points_are_named(tmp_path, monkeypatch):
    refusals = [(200, b'{"results":[{"error":"not implemented: DELETE"}]}'), (404, b"Not found")]
    with stand_in(STORED, *refusals, STORED, *refusals, STORED) as server:
        sweep, finished = push_twice(server, tmp_path, monkeypatch)
        assert finished.status == 1
        assert "Pushed 1 sweep, 14 boots" in finished.stderr
        assert "1 in boot, 5 in boot_mean, 15 in sample (skylake under " in finished.stderr
        assert "not implemented: DELETE" in finished.stderr
        assert bootmatrix("push", sweep.path).stderr == finished.stderr
        assert bootmatrix("push", "--emptied", sweep.path).status == 0
        assert bootmatrix("push", sweep.path).status == 0


def test_a_server_that_refuses_influxql_is_asked_through_the_v2_api(tmp_path, monkeypatch):
    with stand_in(STORED, (401, b'{"message":"unauthorized"}'), STORED) as server:
        assert push_twice(server, tmp_path, monkeypatch)[1].status == 0
    _, asked, *deletions, written = server.requests
    assert parse_qs(asked.body.decode())["q"][0].startswith('DELETE FROM "boot"')
    assert {one.path for one in deletions} == {"/api/v2/delete?org=-&bucket=bootmatrix"}
    assert deletions[0].headers["Authorization"] == "Token swordfish"
    first = json.loads(deletions[0].body)
    assert first["predicate"].startswith(
        '_measurement="boot" AND "experiment"="retbleed" AND "host"="skylake" AND "config"="'
    )
    assert first["stop"] == first["start"].replace("000000000Z", "000000001Z") != first["start"]
    assert written.path.startswith("/api/v2/write")
