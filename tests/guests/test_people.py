"""People on a Debian host with logind, PAM and timers. It takes two reboots."""

import contextlib
import json
import subprocess

import pytest
from support.guests import BIN, Sweeps, assert_home, boot_files, finish, guest_up, on, wait_for

BOOT_ID = "cat /proc/sys/kernel/random/boot_id"
# The first boot's workload waits for the test, and leaves a process of its own behind.
WAITS = (
    "setsid sleep 900 </dev/null >/dev/null 2>&1 & "
    "echo workload has begun >/dev/ttyS0; until [ -e /var/tmp/go-on ]; do sleep 1; done"
)
JOB = "nohup sleep 3000 >/dev/null 2>&1 & echo $! >job"
LOCK = "systemd-inhibit --what=shutdown --who=Backup --why=copying"


@pytest.fixture(scope="module")
def guest():
    with guest_up("stock", fresh=True) as stock:
        yield stock


@pytest.fixture
def sweeps(guest, tmp_path):
    with contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        yield sweeps


def problems(sweeps):
    surveyed = sweeps.command("survey", "--limit", "stock", "--format", "json")
    return {each["check"]: each["text"] for each in json.loads(surveyed.stdout)["hosts"]["stock"]["problems"]}


def log_in(guest, typed=""):
    program, *options = guest.ssh_command
    session = subprocess.run(
        [program, "-tt", *options], input=f"{typed}\nexit\n", capture_output=True, text=True, timeout=300
    )
    return session.stdout


def test_the_survey_names_detached_work_and_nothing_else(guest, sweeps):
    assert problems(sweeps) == {}
    log_in(guest, f"tmux new -d 'sleep 900'; screen -dm sleep 900; {JOB}; sleep 5")
    told = problems(sweeps)["busy"]
    assert [told.count(f"{what} of {guest.user} ") for what in ("tmux", "screen", "the job sleep")] == [
        1,
        1,
        1,
    ]
    log_in(guest, "tmux kill-server; screen -X quit; kill $(cat job); sleep 5")
    assert problems(sweeps) == {}


def test_a_lock_delays_a_reboot_and_work_that_appears_wins(guest, sweeps):
    files_before = boot_files(guest)
    # As a service, since a job would fail the survey. It lets go half a minute after the boot is armed.
    armed = "until grep -qs bootmatrix /boot/grub/custom.cfg; do sleep 2; done; sleep 30"
    on(guest, f"systemd-run --unit=backup {LOCK} sh -c '{armed}'")
    sweeps.write({"default": ""}, [{"script": {"name": "waits", "line": WAITS}}], rounds=2)
    running = sweeps.start_run()
    wait_for(lambda: running.poll() is not None or "workload has begun" in sweeps.console(), "the workload")
    assert running.poll() is None, finish(running).stdout
    boot_id = on(guest, BOOT_ID)
    told = log_in(guest, f"{JOB}; sleep 2; touch /var/tmp/go-on")
    assert (told.count("has this host (sweep "), told.count(") until about 20")) == (1, 1)

    stopped = finish(running)
    assert stopped.returncode == 1
    assert "a reboot is blocked by Backup (pid " in stopped.stdout
    assert f"not home, because someone's work is running: the job sleep of {guest.user} " in stopped.stdout
    [boot] = sweeps.boots()
    assert (boot.outcome, boot.disturbed_by[0], len(boot.disturbed_by)) == (
        "ok",
        f"a login by {guest.user}",
        2,
    )
    status = subprocess.run([BIN / "bootmatrix", "status"], cwd=sweeps.folder, capture_output=True, text=True)
    assert "left held and not home" in status.stdout
    assert "bootmatrix release stock" in log_in(guest)
    on(guest, "test -e /run/bootmatrix-held")

    assert sweeps.command("release", "stock").returncode == 1
    assert on(guest, BOOT_ID) == boot_id
    assert sweeps.command("release", "stock", "--force").returncode == 0
    assert_home(guest, files_before)
    assert "bootmatrix:" not in log_in(guest)
    assert "bootmatrix" not in on(guest, "ls /etc/profile.d /tmp /run/motd.d || true")
