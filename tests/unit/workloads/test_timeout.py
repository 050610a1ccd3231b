"""What `timeout` itself takes is no part of a run."""

import os
import shutil
from pathlib import Path

import pytest
from support.jobs import script_job
from support.local_shell import LocalShell

from bootmatrix.workloads.measure import measure

UUTILS = [
    path
    for folder in ("/usr/lib/cargo/bin/coreutils", "/usr/libexec/rust-coreutils")
    if (path := Path(folder) / "timeout").exists()
]


def shell_with(tmp_path, timeout, **environment):
    (tmp_path / "timeout").write_text(f"#!/bin/sh\n{timeout}\n")
    (tmp_path / "timeout").chmod(0o755)
    return LocalShell(tmp_path, {"PATH": f"{tmp_path}:{os.environ['PATH']}"} | environment)


def test_time_and_energy_end_with_the_script_and_not_with_timeout(tmp_path):
    zone = tmp_path / "sys/class/powercap/intel-rapl:0"
    zone.mkdir(parents=True)
    for name, text in {"name": "package-0", "max_energy_range_uj": 10**12, "energy_uj": 0}.items():
        (zone / name).write_text(f"{text}\n")
    spend = f"read -r spent <{zone}/energy_uj; echo $((spent + %d)) >{zone}/energy_uj"
    late = f'{shutil.which("timeout")} "$@"; sleep 0.5; {spend % 7_000_000}'
    shell = shell_with(tmp_path, late, BOOTMATRIX_ROOT=str(tmp_path))
    measured = measure(shell, script_job(spend % 2_000_000, reader={"run_time": True}, runs=1))
    [seconds] = measured.record.samples["score"]
    # Both the warm-up's pause and the run's lie outside the sample, however slow this machine is.
    assert seconds <= measured.record.seconds - 1
    assert measured.output.count("2.00 J") == 2


@pytest.mark.skipif(not UUTILS, reason="no rust-coreutils")
def test_the_timeout_of_uutils_does_not_round_times_up_to_its_polls(tmp_path):
    shell = shell_with(tmp_path, f'exec {UUTILS[0]} "$@"')
    script = (
        "bootmatrix_clock; began=$bootmatrix_ns; sleep 0.01; bootmatrix_clock\n"
        'echo "own $((bootmatrix_ns - began))"'
    )
    measured = measure(shell, script_job(script, reader={"run_time": True}, runs=9))
    own = [int(line.split()[1]) / 1e9 for line in measured.output.splitlines() if line.startswith("own ")]
    extra = [whole - part for whole, part in zip(measured.record.samples["score"], own[1:], strict=True)]
    assert min(extra) < 0.05


def test_a_late_script_may_clean_up_before_it_is_killed(tmp_path):
    shell = LocalShell(tmp_path)
    script = "trap 'sleep 0.3; echo tidied; exit 0' TERM; sleep 600 & wait"
    measured = measure(shell, script_job(script, time_limit=1))
    assert "was ended at its time limit" in measured.record.cause
    assert "tidied" in measured.output
