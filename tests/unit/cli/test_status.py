"""`bootmatrix status` on synthetic sweeps."""

import json
import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from support.cli import bootmatrix
from support.sweeps import STARTED, write_sweep

from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.sources import load_sources
from bootmatrix.util.controller import Owner

FORMAT_1 = Path(__file__).parents[2] / "fixtures/format-1"
LAST_IS_MISSING = {("skylake", "off", 2): "missing"}


@pytest.fixture(autouse=True)
def _at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def night(number, results="results", hosts=("skylake",), **settings):
    started = STARTED + timedelta(days=number)
    sweep = write_sweep(Path(results), rounds=2, started=started, sweep=f"n{number}", hosts=hosts, **settings)
    for host in hosts:
        amend(sweep, host, on_night=number)
    return sweep


def amend(sweep, host="skylake", *, on_night, **changes):
    sweep.write_host(sweep.read_host(host).model_copy(update=changes))
    written = (STARTED + timedelta(days=on_night, hours=1)).timestamp()
    os.utime(sweep.host_folder(host) / "host.json", (written, written))


def run_by(sweep, **changes):
    owner = Owner.of(os.getpid()).model_copy(update=changes)
    sweep.running_file.write_text(json.dumps({"owner": owner.model_dump(), "work": "work"}))


def status(*arguments):
    return bootmatrix("status", *arguments, "--format", "json").json


def brief(*arguments):
    keys = ("sweep", "state", "boots_done", "boots_due")
    return [tuple(sweep[key] for key in keys) for sweep in status(*arguments)["sweeps"]]


def not_home():
    return [(host["host"], Path(host["folder"]).name) for host in status()["not_home"]]


def test_each_state_with_running_sweeps_first():
    run_by(night(0, faults=LAST_IS_MISSING))
    night(1)
    night(2, faults={("skylake", "off", 1): "rejected"})
    amend(night(3, faults=LAST_IS_MISSING), on_night=3, problem="it did not come back")
    night(4, faults=LAST_IS_MISSING)
    run_by(night(5), boot_id="before the controller rebooted")
    assert brief() == [
        ("n0", "running", 5, 6),
        ("n5", "interrupted", 6, 6),
        ("n4", "interrupted", 5, 6),
        ("n3", "incomplete", 5, 6),
        ("n2", "incomplete", 6, 6),
        ("n1", "finished", 6, 6),
    ]
    assert [sweep["sweep"] for sweep in status()["sweeps"] if sweep["resume"]] == ["n5", "n4", "n3"]
    text = bootmatrix("status").stdout
    assert "retbleed/n0  2026-03-01 02:00  running      5 of 6\n    skylake: 5 of 6\n" in text
    assert "skylake: off, round 1: rejected: retbleed reads" in text
    assert "skylake: 1 of 6 boots are missing: it did not come back" in text


def test_dropped_boots_are_not_due_and_a_boot_recorded_twice_counts_once():
    sweep = night(0, faults={("skylake", config, 2): "missing" for config in ("default", "stuff", "off")})
    amend(sweep, on_night=0, dropped=[4, 5, 6])
    sweep.append_boot(sweep.read_journal("skylake").boots[0])
    assert brief() == [("n0", "finished", 3, load_sources([sweep.path]).sweeps[0].boots_due("skylake"))]


def test_a_sweep_of_another_controller_is_not_called_dead():
    run_by(night(0, faults=LAST_IS_MISSING), user="ann", controller="other")
    (sweep,) = status()["sweeps"]
    assert (sweep["state"], sweep["resume"]) == ("running", "")
    assert "ann@other began it" in sweep["problems"][0]


def test_hosts_that_are_not_home_come_first_with_the_command():
    sweep = night(0, hosts=("skylake", "zen one", "haswell"))
    amend(sweep, on_night=0, away=True)
    amend(sweep, "zen one", on_night=0, away=True, restore_problem="no answer\x1b[2J")
    lines = bootmatrix("status").stdout.splitlines()
    assert lines[0] == "NOT PROVEN HOME"
    assert lines[2] == r"  zen one (results/retbleed/n0): no answer\x1b[2J"
    assert lines[3].endswith(": bootmatrix restore --limit 'skylake,zen one'")


def test_a_running_sweep_has_its_hosts_until_it_fails_to_send_one_home():
    amend(night(0), on_night=0, away=True)
    run_by(sweep := night(1))
    amend(sweep, on_night=1, away=True)
    assert not_home() == []
    amend(sweep, on_night=1, restore_problem="no answer")
    assert not_home() == [("skylake", "n1")]


def test_only_a_later_proof_clears_a_host():
    amend(first := night(0), on_night=0, away=True)
    amend(night(1), on_night=1, home=None, problem="unreachable")
    night(2, hosts=("zen",))
    assert not_home() == [("skylake", "n0")]
    assert [sweep[0] for sweep in brief("--last", "1")] == ["n2", "n0"]
    night(3, name="another")
    assert not_home() == []
    # As a resume that is killed leaves it.
    amend(first, on_night=4, away=True)
    assert not_home() == [("skylake", "n0")]


def test_only_the_latest_sweeps_are_parsed(monkeypatch):
    for number in range(13):
        night(number)
    parsed = []
    for method in ("read_manifest", "read_host", "read_journal"):
        real = getattr(SweepFolder, method)
        monkeypatch.setattr(
            SweepFolder, method, lambda self, *host, real=real: parsed.append(self) or real(self, *host)
        )
    assert "3 older not shown" in bootmatrix("status").stdout
    assert {sweep.path.name for sweep in parsed} == {f"n{number}" for number in range(3, 13)}
    assert (len(brief("--all")), status("--last", "2")["not_shown"]) == (13, 11)


@pytest.mark.parametrize(
    ("file", "content", "state", "said"),
    [
        ("manifest.json", b"", "unreadable", "damaged"),
        ("manifest.json", b'{"started": "\xff"}', "unreadable", "damaged"),
        ("manifest.json", b'{"format": 99}', "unreadable", "Upgrade bootmatrix"),
        ("manifest.json", None, "unreadable", "cannot be read"),
        ("hosts/skylake/host.json", b"{", "unreadable", "host.json: damaged"),
        ("hosts/skylake/journal.jsonl", b'{"host": "sky', "interrupted", "damaged or unfinished line"),
        (".running.json", b"\0", "finished", "delete that file"),
    ],
)
def test_a_damaged_sweep_is_named_and_hides_no_other(file, content, state, said):
    night(0)
    damaged = night(1).path / file
    damaged.unlink() if content is None else damaged.write_bytes(content)
    assert [sweep[:2] for sweep in brief()] == [("n1", state), ("n0", "finished")]
    assert said in bootmatrix("status").stdout
    assert not_home() == [("skylake", "n1")] * file.endswith("host.json")


def test_the_resume_command_names_the_experiment_as_it_is_found_here():
    sweep = night(0, "old results", faults=LAST_IS_MISSING)

    def resume():
        return status(sweep.path)["sweeps"][0]["resume"]

    assert resume() == "bootmatrix run EXPERIMENT_FILE --resume --sweep-id n0 --results 'old results'"
    Path("retbleed.yml").write_text("workloads: [edited since]")
    assert resume().startswith("bootmatrix run retbleed.yml ")
    Path("experiments").mkdir()
    shutil.copy(sweep.experiment_file, "experiments/renamed.yml")
    assert resume().startswith("bootmatrix run renamed ")


def test_results_of_the_first_format():
    assert brief(FORMAT_1) == [("20261225-110614", "finished", 15, 15)]


def test_no_results_yet_is_no_error_but_a_wrong_path_is():
    finished = bootmatrix("status")
    assert (finished.status, finished.stdout, "bootmatrix run" in finished.stderr) == (0, "", True)
    assert status() == {"not_home": [], "restore": "", "sweeps": [], "not_shown": 0, "bisections": []}
    assert [bootmatrix("status", *words).status for words in (["resluts"], ["--last", "0"])] == [2, 2]
