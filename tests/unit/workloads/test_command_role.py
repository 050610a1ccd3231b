"""The role `command`, and the functions that every role's script can call."""

import os

import pytest
from support.experiments import Lab
from support.jobs import role_job, script_job
from support.local_shell import LocalShell

from bootmatrix.workloads.measure import measure

READ = {"pattern": r"^(\d+)$", "unit": "lines", "better": "lower"}


@pytest.fixture
def shell(tmp_path):
    return LocalShell(tmp_path, {"OMP_NUM_THREADS": "999"})


def test_it_prepares_once_and_times_only_the_run(shell):
    job = role_job("command", runs=2, prepare="sleep 0.5; echo >>log", run="sleep 0.05; wc -l <log", **READ)
    samples = measure(shell, job).record.samples
    assert samples["value"] == [1, 1]
    assert 0.04 <= min(samples["time"]) < 0.5
    value = job.description.metrics_for(job.options)["value"]
    assert (value.unit, value.better) == ("lines", "lower")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"run": "false; true"}, "exit status 1"),
        ({"run": "true", "prepare": "echo unready; false"}, "unready"),
        ({"run": "true", "space_mib": 10**12}, "MiB free and needs"),
        ({"run": "echo 1; echo 2", **READ}, "has it 2 times"),
    ],
)
def test_a_command_that_fails_gives_no_time(shell, options, cause):
    record = measure(shell, role_job("command", **options)).record
    assert record.samples == {}
    assert cause in record.cause


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("name: a", "lack 'run'"),
        ("run: x, pattern: '(.)', unit: u", "lack 'better'"),
        ("run: x, better: higher", "lack 'pattern'"),
        ("run: x, pattern: '(', unit: u, better: lower", "not a regular expression"),
        ("run: x, pattern: 'a', unit: u, better: lower", "has 0 groups"),
        ("run: x, pattern: '(.)', unit: u, better: more", "cannot be 'more'"),
    ],
)
def test_check_finds_a_mistake_before_any_host_is_touched(tmp_path, options, problem):
    assert problem in str(Lab(tmp_path).problems(f"workloads: [command: {{{options}}}]"))


@pytest.mark.parametrize(("asked", "count"), [(0, len(os.sched_getaffinity(0))), (5, 5)])
def test_threads_follow_the_cpus_only_when_asked_and_are_noted(shell, asked, count):
    measured = measure(shell, script_job(f'echo "score $(bootmatrix_threads {asked})"', runs=1))
    assert measured.record.samples == {"score": [count]}
    assert f"threads: {count}\n" in measured.output


def test_memory_is_checked(shell):
    script = "bootmatrix_require_memory 1 First; bootmatrix_require_memory 1000000000 Second"
    assert measure(shell, script_job(script)).record.cause.endswith("needs 1100000001. Second")


@pytest.mark.parametrize("source", ["/proc/timer_list", "/proc/absent"])
def test_both_clocks_count_nanoseconds(shell, source):
    shell.moved = lambda text, usual=shell.moved: usual(text).replace("/proc/timer_list", source)
    script = (
        'bootmatrix_clock; a=$bootmatrix_ns; sleep 0.1; bootmatrix_clock; echo "score $((bootmatrix_ns - a))"'
    )
    (elapsed,) = measure(shell, script_job(script, runs=1)).record.samples["score"]
    assert 0.09e9 <= elapsed < 9e9
