"""Whole nights: the real command and playbook, a simulated host, and a stand-in webhook on loopback."""

import signal
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from support.histories import speeds, write_history
from support.influxdb import local_influxdb
from support.nights import Controller, finished, wait_for
from support.tree_host import ARMING, WORKLOAD
from support.webhook import KEY, webhook

from bootmatrix.cli.nightly import job
from bootmatrix.cli.nightly.job import NightlyOptions, run_nightly

TOO_LATE = "--deadline=2020-01-01T07:00"


@pytest.fixture
def lab(tmp_path):
    with webhook() as inbox:
        yield Controller(tmp_path, inbox)


def write_a_step(lab):
    def settings(number):
        return {"name": "trial", "hosts": ["@here"], "configs": speeds(off=0.8 if number >= 8 else 1)}

    write_history(lab.results, 14, settings)


def test_a_night_sweeps_pushes_the_backlog_reports_and_announces_a_step(lab, tmp_path):
    write_a_step(lab)
    with local_influxdb(tmp_path / "influxdb", login="lab:s3cret") as server:
        night = lab.run(**server.environment)
        assert night.returncode == 0, night.stdout + night.stderr
        assert len(server.query('SELECT "id" FROM "sweep"')) == 15
        assert server.query('SELECT "ratio" FROM "geomean" WHERE "host" = \'one\'')[0]["ratio"] == 2
    [message] = lab.inbox.messages
    assert message.startswith("bootmatrix `trial`: 2 new steps, 2 of 2 boots ok on 1 host\n")
    assert "here, 2026-03-09: off: syscall null_call became 20% slower" in message
    assert "@" not in message
    assert "one, against default: off 2\N{MULTIPLICATION SIGN} inconclusive" in message
    assert f"Report: {lab.newest.report_file}" in message
    assert lab.newest.report_file.exists()
    assert "home, after 2 of 2 boots" in night.stderr
    stored = "".join(file.read_text(errors="replace") for file in lab.results.rglob("*") if file.is_file())
    for secret in (KEY, "s3cret"):
        assert secret not in night.stdout + night.stderr + message + stored


def test_a_step_is_announced_until_a_post_succeeds_and_then_no_more(lab):
    write_a_step(lab)
    lab.inbox.answers.append(404)
    refused = lab.run(TOO_LATE)
    assert refused.returncode == 1
    assert "could not be posted: the webhook answered HTTP 404" in refused.stderr
    assert KEY not in refused.stderr
    lab.run(TOO_LATE)
    lab.run(TOO_LATE)
    assert ["2 new steps" in message for message in lab.inbox.messages] == [True, False]
    assert "too little time is left before the deadline" in lab.inbox.messages[0]
    assert lab.host["scripts"] == 0


def test_a_second_night_is_left_out_and_a_stop_sends_the_host_home(lab):
    lab.host.when(WORKLOAD, "pause", after=1)
    with lab.night() as first:
        wait_for(lambda: lab.host.is_paused, first)
        assert lab.run().returncode == 1
        assert "an earlier night is still running" in lab.inbox.messages[0]
        assert not lab.host.is_home
        first.send_signal(signal.SIGTERM)
        assert finished(first).returncode == 130
    assert lab.host.is_home
    assert not lab.host.is_claimed
    assert "1 of 2 boots ok" in lab.inbox.messages[1]
    assert "stopped on request" in lab.inbox.messages[1]
    assert "NOT HOME" not in lab.inbox.messages[1]
    assert lab.newest.report_file.exists()


def test_the_deadline_stops_the_sweep_early_enough_for_the_way_home(lab):
    lab.host.when(WORKLOAD, "pause")
    home_by = datetime.now(UTC) + timedelta(minutes=10, seconds=30)
    night = lab.run(f"--deadline={home_by.isoformat()}", "--way-home=10")
    assert night.returncode == 1
    assert lab.host.is_home
    assert datetime.now(UTC) < home_by
    assert "the sweep was stopped for the deadline" in lab.inbox.messages[0]


def test_a_host_that_is_late_is_named_at_once_and_still_comes_home(lab):
    lab.host.when(WORKLOAD, "pause")
    with lab.night("--way-home=0.01") as night:
        wait_for(lambda: lab.host.is_paused, night)
        lab.host.when("# bootmatrix boot_identity", "pause")
        night.send_signal(signal.SIGINT)
        wait_for(lambda: lab.inbox.messages, night)
        assert "NOT HOME (see bootmatrix restore): one" in lab.inbox.messages[0]
        wait_for(lambda: lab.host.unpause() or night.poll() is not None)
        assert finished(night).returncode == 130
    assert lab.host.is_home


def test_a_sweep_that_outlives_its_night_keeps_the_next_one_out(lab):
    lab.host.when(ARMING, "pause")
    with lab.night() as first:
        wait_for(lambda: lab.host.is_paused, first)
        [sweep] = psutil.Process(first.pid).children()
        first.kill()
    try:
        assert "an earlier night is still running" in lab.run().stdout
    finally:
        lab.host.unpause()
        wait_for(lambda: not sweep.is_running() or sweep.status() == psutil.STATUS_ZOMBIE)
    assert len(lab.newest.read_journal("one").boots) == 2


def test_a_lost_host_and_a_refused_push_are_both_posted(lab, tmp_path):
    lab.host.set(down="No route to host")
    with local_influxdb(tmp_path / "influxdb", login="lab:right") as server:
        night = lab.run(**server.environment | {"INFLUX_TOKEN": "lab:s3cret"})
    assert night.returncode == 1
    [message] = lab.inbox.messages
    for part in ("0 of 2 boots ok", "No route to host", "InfluxDB is not up to date"):
        assert part in message
    assert "s3cret" not in message


@pytest.mark.parametrize(
    ("options", "experiment", "cause"),
    [
        ((), "tiral.yml", "no experiment 'tiral.yml'"),
        (("--deadline=7pm",), "trial.yml", "'7pm' is not a time"),
        (("-i", "gone.yml"), "trial.yml", "the inventory gone.yml does not exist"),
        (("--results=trial.yml",), "trial.yml", "cannot write results"),
    ],
)
def test_bad_input_is_posted_too(lab, options, experiment, cause):
    night = lab.run(*options, experiment=experiment)
    assert night.returncode == 2
    assert cause in lab.inbox.messages[0]
    assert "Traceback" not in night.stderr


def test_a_night_that_finds_no_host_is_no_empty_slice(lab):
    (lab.folder / "nobody.yml").write_text("hosts: nobody\nconfigs: {default: {}}\nworkloads: [syscall]\n")
    assert lab.run(experiment="nobody.yml").returncode == 2
    assert "no host in the group lab matches 'nobody'" in lab.inbox.messages[0]


def test_a_fault_of_our_own_is_posted(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(job, "look_for_steps", lambda *_: 1 / 0)
    order = NightlyOptions("trial.yml", "results", "2020-01-01T07:00", 30)
    assert run_nightly(order, {"BOOTMATRIX_WEBHOOK_URL": lab.inbox.url}) == 1
    assert "an unexpected ZeroDivisionError" in lab.inbox.messages[0]
