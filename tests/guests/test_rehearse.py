"""`bootmatrix rehearse` on a real guest, whose watchdog, panic and reset are QEMU's and the kernel's own."""

import contextlib
import json
import signal

import pytest
from support.guests import Sweeps, assert_home, boot_files, finish, guest_up, on, wait_for


@pytest.fixture(scope="module")
def guest():
    with guest_up("skylake") as skylake:
        yield skylake


@pytest.fixture
def sweeps(guest, tmp_path):
    files_before = boot_files(guest)
    guest.console_log.write_bytes(b"")
    with contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        sweeps.variables = {"bootmatrix_watchdog_seconds": 40}
        yield sweeps
    assert_home(guest, files_before)
    assert "stalled" not in on(guest, "ls /var/lib/bootmatrix").split()


def rehearse(sweeps):
    finished = sweeps.command("rehearse", "skylake", "--yes", "--format", "json")
    data, _ = json.JSONDecoder().raw_decode(finished.stdout, finished.stdout.index('{\n  "hosts"'))
    return finished, {step["name"]: step["outcome"] for step in data["hosts"]["skylake"]["steps"]}


def test_every_rung_works(sweeps):
    finished, steps = rehearse(sweeps)
    assert steps == dict.fromkeys(["one_shot", "dead_man", "power", "watchdog", "self_reset"], "worked")
    assert finished.returncode == 0
    assert sweeps.console().count("Kernel panic - not syncing: sysrq triggered crash") == 1
    assert "skylake: waiting for the timer: " in finished.stdout


def test_power_control_that_does_nothing_fails_and_the_watchdog_guards_the_panic(sweeps):
    sweeps.variables = {"bootmatrix_power": {"command": ["true"]}, "bootmatrix_watchdog_seconds": 90}
    finished, steps = rehearse(sweeps)
    assert (steps.pop("power"), set(steps.values()), finished.returncode) == ("failed", {"worked"}, 1)


def test_ctrl_c_in_a_stall_leaves_the_host_home(sweeps, tmp_path):
    mark = tmp_path / "stalled"
    sweeps.variables["bootmatrix_power"] = {"command": ["touch", str(mark)]}
    running = sweeps.start("rehearse", "skylake", "--yes")
    wait_for(lambda: mark.exists() or running.poll() is not None, "the stall")
    assert "frozen 1" in on(sweeps.guest, "cat /sys/fs/cgroup/init.scope/cgroup.events")
    running.send_signal(signal.SIGINT)
    finished = finish(running)
    assert (finished.returncode, "rebooted into its default entry" in finished.stdout) == (130, True)
