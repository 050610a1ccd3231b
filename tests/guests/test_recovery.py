"""The molecule scenario `recovery`: faults injected into sweeps of a real guest."""

import contextlib
import itertools
import json
import signal
import subprocess
from pathlib import Path

import pytest
from support.guests import Sweeps, assert_home, boot_files, finish, guest_up, on, wait_for
from support.redfish import PASSWORD, redfish_bmc

from bootmatrix.experiment.planner import shuffled_boots
from bootmatrix.virtual import power

QUICK = [{"script": {"name": "quick"}}]
IN_WORKLOAD = "workload has begun"


def waiting_unless(file):
    return [
        {"script": {"name": "waits", "line": f"echo {IN_WORKLOAD} >/dev/ttyS0; [ -e {file} ] || sleep 500"}}
    ]


def in_this_order(*configs):
    def order(seed):
        return tuple(boot.config for boot in shuffled_boots(configs, 1, "skylake", seed))

    return next(seed for seed in itertools.count() if order(seed) == configs)


def outcomes(sweeps):
    return [(boot.number, boot.config, boot.outcome, boot.recovery) for boot in sweeps.boots()]


@pytest.fixture(scope="module")
def guest():
    with guest_up("skylake") as skylake:
        yield skylake


@pytest.fixture
def sweeps(guest, tmp_path):
    """Whatever the fault, the host must end up home, with its files as they were."""
    files_before = boot_files(guest)
    guest.console_log.write_bytes(b"")
    with contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        yield sweeps
    assert_home(guest, files_before)


@pytest.mark.quick
def test_kernel_panic(sweeps):
    sweeps.write(
        {"default": "", "panics": "init=/nonexistent"}, QUICK, seed=in_this_order("default", "panics")
    )
    assert sweeps.run().returncode == 1
    assert outcomes(sweeps) == [(1, "default", "ok", ""), (2, "panics", "failed", "self_reset")]
    failed = sweeps.boots()[1]
    assert "Kernel panic - not syncing: Requested init /nonexistent failed" in failed.cause
    assert "Call Trace" in failed.console


@pytest.mark.quick
def test_missing_kernel_file(sweeps):
    # The entry is made to name a file that is not there, after preflight and just before the reboot.
    spoil = "sed -i s/vmlinuz-/missing-/ /boot/grub/custom.cfg"
    on(sweeps.guest, f"systemd-run --remain-after-exit --property 'ExecStop={spoil}' true")
    sweeps.write({"default": ""}, QUICK)
    assert sweeps.run().returncode == 1
    assert outcomes(sweeps) == [(1, "default", "failed", "loader_fallback")]
    assert "could not load the kernel" in sweeps.boots()[0].cause
    assert "/boot/missing-" in sweeps.boots()[0].cause


@pytest.mark.quick
def test_workload_that_never_ends(sweeps):
    endless = {"script": {"name": "endless", "line": "trap '' TERM; sleep 86399", "time_limit": 2}}
    none_left = {"script": {"name": "after", "line": "! pgrep -xf 'sleep 86399' || exit 1"}}
    sweeps.write({"default": ""}, [endless, none_left])
    assert sweeps.run().returncode == 1
    assert outcomes(sweeps) == [(1, "default", "ok", "")]
    workloads = sweeps.boots()[0].workloads
    assert (workloads["endless"].outcome, workloads["endless"].samples) == ("failed", {})
    assert "time limit of 2 s" in workloads["endless"].cause
    assert workloads["after"].outcome == "ok"


def test_hang_that_only_a_redfish_reset_ends(sweeps, tmp_path):
    sweeps.write({"hangs": "init=/nonexistent panic=0"}, QUICK)
    with redfish_bmc(tmp_path, lambda: power.reset(sweeps.guest)) as bmc:
        sweeps.variables = {"bootmatrix_power": {"redfish": bmc.settings}, "bootmatrix_reboot_timeout": 120}
        finished = sweeps.run("-v", "-v", "-v")
    assert finished.returncode == 1
    assert bmc.requests == ["ForceRestart"]
    assert outcomes(sweeps) == [(1, "hangs", "failed", "redfish")]
    assert "did not come back in 120 s" in sweeps.boots()[0].cause
    assert "Kernel panic" in sweeps.boots()[0].cause
    stored = "".join(file.read_text() for file in sweeps.results.rglob("*") if file.is_file())
    assert PASSWORD[:8] not in finished.stdout + stored


def test_boot_with_no_network(sweeps):
    sweeps.variables = {"bootmatrix_dead_man_seconds": 20}
    sweeps.write({"offline": "module_blacklist=virtio_net"}, QUICK)
    assert sweeps.run().returncode == 1
    assert outcomes(sweeps) == [(1, "offline", "failed", "dead_man")]
    assert "could not be reached" in sweeps.boots()[0].cause


def test_hang_that_the_hardware_watchdog_ends(sweeps):
    sweeps.variables = {"bootmatrix_watchdog_seconds": 30}
    # The guest has no udev, so its watchdog appears after systemd first looks for it.
    crash = "until grep -qx active /sys/class/watchdog/*/state; do sleep 1; done; echo c >/proc/sysrq-trigger"
    sweeps.write({"stays-down": "panic=0"}, [{"script": {"name": "crashes", "line": crash}}])
    assert sweeps.run().returncode == 1
    assert outcomes(sweeps) == [(1, "stays-down", "ok", "self_reset")]
    assert "sysrq triggered crash" in sweeps.boots()[0].workloads["crashes"].cause


def test_power_cut_in_mid_workload(sweeps):
    sweeps.write({"default": ""}, [*QUICK, *waiting_unless("/never"), {"script": {"name": "last"}}])
    running = sweeps.start_run()
    wait_for(lambda: IN_WORKLOAD in sweeps.console(), "the workload")
    power.reset(sweeps.guest)
    assert finish(running).returncode == 1
    assert outcomes(sweeps) == [(1, "default", "ok", "self_reset")]
    workloads = sweeps.boots()[0].workloads
    assert [(each.outcome, bool(each.samples)) for each in workloads.values()] == [
        ("ok", True),
        ("failed", False),
        ("skipped", False),
    ]
    assert "rebooted in mid-workload" in workloads["waits"].cause


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["killed", "ctrl-c"])
def test_controller_stopped_and_resumed(sweeps, ending):
    on(sweeps.guest, "rm -f /var/tmp/go-on")
    wait = f"{{ echo {IN_WORKLOAD} >/dev/ttyS0; sleep 500; }}"
    line = f"grep -q lab.first /proc/cmdline || [ -e /var/tmp/go-on ] || {wait}"
    sweeps.write({"a": "lab.first", "b": ""}, [{"script": {"line": line}}], seed=in_this_order("a", "b"))
    running = sweeps.start_run()
    wait_for(lambda: IN_WORKLOAD in sweeps.console(), "the second boot's workload")
    (first,) = sweeps.boots()
    running.send_signal(ending)
    if ending == signal.SIGINT:
        interrupted = finish(running)
        assert interrupted.returncode == 130
        assert "--resume" in interrupted.stdout
    running.wait()
    assert ("bootmatrix.boot" in on(sweeps.guest, "cat /proc/cmdline")) == (ending == signal.SIGKILL)
    on(sweeps.guest, "touch /var/tmp/go-on; sync")
    assert sweeps.run("--resume").returncode == 0
    assert outcomes(sweeps) == [(1, "a", "ok", ""), (2, "b", "ok", "")]
    assert sweeps.boots()[0] == first


def test_controller_killed_and_host_restored(sweeps):
    sweeps.write({"default": ""}, waiting_unless("/never"))
    running = sweeps.start_run()
    wait_for(lambda: IN_WORKLOAD in sweeps.console(), "the workload")
    running.kill()
    running.wait()
    restored = sweeps.command("restore", "--limit", "skylake")
    assert restored.returncode == 0
    assert "rebooted into its default entry" in restored.stdout
    assert sweeps.boots() == []


def test_two_sweeps_wanting_one_host(sweeps):
    line = f"echo {IN_WORKLOAD} >/dev/ttyS0; until [ -e /run/go-on ]; do sleep 1; done"
    sweeps.write({"default": ""}, [{"script": {"line": line}}])
    first = sweeps.start_run("--sweep-id", "first")
    wait_for(lambda: IN_WORKLOAD in sweeps.console(), "the first sweep's workload")
    second = sweeps.run("--sweep-id", "second")
    assert second.returncode == 1
    assert "(sweep first, as skylake) has claimed it" in second.stdout
    on(sweeps.guest, "touch /run/go-on")
    assert finish(first).returncode == 0
    assert outcomes(sweeps) == [(1, "default", "ok", "")]


@pytest.fixture
def small_disk(tmp_path):
    """A real 16 MiB file system, mounted where only one process sees it, and reached through that process."""
    (tmp_path / "disk").mkdir()
    mount = 'mount -t tmpfs -o size=16m none "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path / "disk"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not make a mount namespace")
        yield Path(f"/proc/{holder.pid}/root{tmp_path}/disk")


def test_full_results_disk(sweeps, small_disk):
    sweeps.results = small_disk
    sweeps.write({"default": ""}, QUICK, rounds=2)
    running = sweeps.start_run()
    wait_for(lambda: "bootmatrix test boot" in sweeps.console(), "the first boot")
    with pytest.raises(OSError, match="No space left"):
        (small_disk / "filler").write_bytes(bytes(32 << 20))
    stopped = finish(running)
    assert stopped.returncode == 1
    assert "the results disk is full" in stopped.stdout
    assert outcomes(sweeps) == [(1, "default", "ok", "")]
    assert "bootmatrix.boot" not in on(sweeps.guest, "cat /proc/cmdline")
    (small_disk / "filler").unlink()
    assert sweeps.run("--resume").returncode == 0
    assert outcomes(sweeps) == [(1, "default", "ok", ""), (2, "default", "ok", "")]


def test_held_host_is_safe_from_sweeps_and_the_dead_man_timer(sweeps):
    sweeps.write({"default": "", "off": "mitigations=off"}, QUICK)
    assert sweeps.command("hold", "skylake", "--config", "off", "--experiment", sweeps.file).returncode == 0
    held_boot = on(sweeps.guest, "cat /proc/sys/kernel/random/boot_id")
    assert on(sweeps.guest, "cat /sys/devices/system/cpu/vulnerabilities/meltdown") == "Vulnerable\n"
    on(sweeps.guest, "pgrep -f bootmatrix-dead-ma[n]; echo 0 >>/run/bootmatrix-deadlines")
    wait_for(lambda: not on(sweeps.guest, "pgrep -f bootmatrix-dead-ma[n] || true"), "the timer to run out")
    refused = sweeps.run()
    assert refused.returncode == 1
    assert "holds it in the config 'off'" in refused.stdout
    assert on(sweeps.guest, "cat /proc/sys/kernel/random/boot_id") == held_boot
    assert sweeps.command("release", "skylake").returncode == 0


def test_someone_logged_in_is_found_by_the_survey(sweeps):
    program, *options = sweeps.guest.ssh_command
    with subprocess.Popen([program, "-tt", *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as login:
        login.stdout.read(1)
        surveyed = sweeps.command("survey", "--limit", "skylake", "--format", "json")
        login.kill()
    (problem,) = json.loads(surveyed.stdout)["hosts"]["skylake"]["problems"]
    assert problem["check"] == "logged_in"
    assert "root on pts/" in problem["text"]
