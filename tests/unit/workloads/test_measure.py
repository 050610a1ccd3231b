import shutil
import signal
import subprocess
import time

import pytest
from support.jobs import has_ended, script_job
from support.local_shell import LocalShell

from bootmatrix.host.shell import ConnectionLostError, Reply
from bootmatrix.workloads.measure import measure

COUNT = "echo >>count; n=$(wc -l <count); "
"""Sets n to 1 in the warm-up, 2 in the first timed run, and so on."""


@pytest.fixture
def shell(tmp_path):
    return LocalShell(tmp_path)


def cause_of(measured):
    assert (measured.record.outcome, measured.record.samples) == ("failed", {})
    return measured.record.cause


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("command", [("dash",), ("bash", "--posix")])
def test_one_round_trip_does_a_warm_up_and_exactly_the_planned_runs(tmp_path, command):
    if not shutil.which(command[0]):
        pytest.skip(f"no {command[0]}")
    shell = LocalShell(tmp_path, command=command)
    measured = measure(shell, script_job(COUNT + 'echo "score $n"'))
    assert measured.record.outcome == "ok"
    assert measured.record.samples == {"score": [2, 3, 4]}
    assert measured.output.count("score") == 4
    assert len(shell.scripts) == 1


def test_two_rounds_of_three_runs_give_six_samples(shell, tmp_path):
    job = script_job(f'echo >>{tmp_path}/count; echo "score $(wc -l <{tmp_path}/count)"')
    assert [measure(shell, job).record.samples["score"] for _ in range(2)] == [[2, 3, 4], [6, 7, 8]]


def test_nothing_runs_in_another_boot(shell, tmp_path):
    job = script_job(f"touch {tmp_path}/ran", boot_id="00000000-0000-0000-0000-000000000000")
    assert "rebooted" in cause_of(measure(shell, job))
    assert not (tmp_path / "ran").exists()


def test_a_failed_run_is_the_last_and_costs_the_earlier_samples(shell):
    measured = measure(
        shell, script_job(COUNT + 'echo "score $n"; [ $n -lt 3 ] || { echo broken >&2; exit 7; }')
    )
    assert cause_of(measured) == "run 2 ended with exit status 7: score 3 | broken"
    assert "score 2" in measured.output
    assert "score 4" not in measured.output


@pytest.mark.parametrize("script", ["false\necho score 1", 'echo "score 1$option_absent"'])
def test_a_failed_command_or_an_unset_variable_ends_the_run(shell, script):
    assert "the warm-up ended with exit status" in cause_of(measure(shell, script_job(script)))


def test_a_late_run_is_ended_with_its_servers(shell, tmp_path):
    script = f"""echo "score 1"; (trap '' TERM; exec sleep 600) & echo $! >{tmp_path}/pid; wait"""
    measured = measure(shell, script_job(script, time_limit=1))
    assert "the warm-up was ended at its time limit of 1 s" in cause_of(measured)
    assert "score 1" in measured.output
    wait_for(lambda: has_ended(int((tmp_path / "pid").read_text())))


def test_the_option_time_limit_replaces_that_of_the_size(shell):
    job = script_job("sleep 600", options={"time_limit": 0.1})
    assert "time limit of 0.1 s" in cause_of(measure(shell, job))


@pytest.mark.parametrize("script", ["exit 124", "kill -9 $$"])
def test_an_early_end_is_not_called_a_time_out(shell, script):
    assert "exit status" in cause_of(measure(shell, script_job(script)))


def test_a_server_does_not_outlive_a_good_run(shell, tmp_path):
    job = script_job(f"sleep 600 & echo $! >>{tmp_path}/pids; echo score 1")
    assert measure(shell, job).record.outcome == "ok"
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == 4
    wait_for(lambda: all(has_ended(int(pid)) for pid in pids))


def test_a_hang_up_ends_the_run_and_removes_its_files(shell, tmp_path):
    pid_file = tmp_path / "pid"

    class HangingUp:
        def run(self, script, time_limit):
            with subprocess.Popen(["sh", "-c", shell.moved(script)]) as process:
                wait_for(lambda: pid_file.exists() and pid_file.read_text())
                process.send_signal(signal.SIGTERM)
            raise ConnectionLostError("gone")

    with pytest.raises(ConnectionLostError):
        measure(HangingUp(), script_job(f"echo $$ >{pid_file}; exec sleep 600"))
    wait_for(lambda: has_ended(int(pid_file.read_text())))
    assert list((shell.host_folder / "work").iterdir()) == []


def test_runs_are_in_the_c_locale_whatever_the_shell_has(tmp_path):
    shell = LocalShell(tmp_path, {"LC_ALL": "de_DE.UTF-8"})
    assert measure(shell, script_job('[ "$LC_ALL" = C ]; echo score 1')).record.outcome == "ok"


@pytest.mark.parametrize(
    ("printed", "cause"),
    [("score 4600,0000", "'4600,0000' is not a number"), ("Segmentation fault", "it is not in the output")],
)
def test_unreadable_output_fails_and_is_kept(shell, printed, cause):
    measured = measure(shell, script_job(f"echo {printed}"))
    assert cause_of(measured) == f"cannot read 'score' from run 1: {cause}"
    assert printed in measured.output


def test_a_listed_message_fails_a_run_whose_status_is_0(shell):
    job = script_job(r"printf 'tool: \033[1mdisk\033[0m full\033]0;x\nscore 1\n'", errors=["disk full"])
    assert cause_of(measure(shell, job)) == r"the warm-up reported a failure: tool: disk full\x1b]0;x"


def test_endless_output_is_cut_and_never_read(shell):
    measured = measure(shell, script_job("echo score 1; head -c 9000000 /dev/zero", runs=1))
    assert "printed more than" in cause_of(measured)
    assert len(measured.output) < 9_000_000


def test_output_needs_no_final_newline_and_no_valid_encoding(shell):
    assert measure(shell, script_job(r"printf '\377\nscore 5'")).record.samples == {"score": [5, 5, 5]}


def test_a_script_saved_on_windows_runs(shell):
    job = script_job("\ufeff#!/bin/sh\r\nif true; then\r\n  echo score 1\r\nfi\r\n")
    assert measure(shell, job).record.outcome == "ok"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ('it\'s $(echo no) `x` "q" \\ * \n é', 'it\'s $(echo no) `x` "q" \\ * \n é'),
        (True, "true"),
        (2.0, "2"),
        (0.00001, "0.00001"),
        (["a b", 3], "a b\n3"),
        ({"a": 1}, '{"a": 1}'),
    ],
)
def test_options_arrive_as_text(shell, tmp_path, value, text):
    job = script_job(f'printf %s "$option_runs" >{tmp_path}/seen; echo score 1', options={"runs": value})
    assert measure(shell, job).record.samples == {"score": [1, 1, 1]}
    assert (tmp_path / "seen").read_text() == text


@pytest.mark.parametrize(("options", "cause"), [({"block-size": 1}, "shell variable"), ({"a": "\0"}, "NUL")])
def test_an_option_that_a_shell_cannot_take_is_refused(shell, options, cause):
    assert cause in cause_of(measure(shell, script_job("echo score 1", options=options)))
    assert shell.scripts == []


def test_a_rate_is_divided_by_the_time_of_its_own_run(shell):
    job = script_job(
        "sleep 0.05; echo score 100", reader={"pattern": r"score (\S+)", "per_second": True}, runs=1
    )
    measured = measure(shell, job)
    seconds = float(measured.output.split("run 1: exit status 0, ")[1].split()[0])
    assert 0.04 <= seconds <= measured.record.seconds
    assert measured.record.samples == {"score": [pytest.approx(100 / seconds, rel=1e-4)]}


def test_only_our_files_are_removed_from_the_work_directory(shell, tmp_path):
    folder = tmp_path / "the owner's disk"
    folder.mkdir()
    (folder / "precious").touch()
    measured = measure(shell, script_job("touch litter; pwd; echo score 1", work_directory=str(folder)))
    assert f"{folder}/" in measured.output
    assert [path.name for path in folder.iterdir()] == ["precious"]


def test_a_work_directory_that_cannot_be_made_is_the_cause(shell, tmp_path):
    (tmp_path / "file").touch()
    measured = measure(shell, script_job("echo score 1", work_directory=f"{tmp_path}/file/work"))
    assert "Not a directory" in cause_of(measured)


def test_a_reply_that_was_cut_short_gives_no_samples(shell):
    class Cutting:
        def run(self, script, time_limit):
            output = shell.run(script, time_limit).output
            return Reply(0, output[: output.rindex("345")])

    measured = measure(Cutting(), script_job("echo score 12345"))
    assert "could not carry out the runs" in cause_of(measured)
    assert "score 12345" in measured.output
