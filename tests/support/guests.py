"""Driving real guests as a user would: through the installed commands and SSH."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import psutil

from bootmatrix.results.folder import find_sweeps
from bootmatrix.virtual import power
from bootmatrix.virtual.guests import GUESTS

CHECKOUT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
PATIENCE = 1800


def users_environment(**added):
    """Without what molecule sets for its own playbooks, or a real InfluxDB's address."""
    unwanted = ("ANSIBLE_", "MOLECULE_", "INFLUX_", "PYTHONPATH")
    return {name: value for name, value in os.environ.items() if not name.startswith(unwanted)} | added


@contextlib.contextmanager
def guest_up(name, *, fresh=False):
    guest = GUESTS[name]
    if fresh:
        power.stop(guest)
    was_up = power.running(guest)
    try:
        power.start(guest, print)
        power.wait_for_ssh(guest)
        yield guest
    finally:
        if not was_up:
            power.stop(guest)


def on(guest, script):
    program, *options = guest.ssh_command
    command = [program, "-l", "root", *options, f"sh -ec {shlex.quote(script)}"]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def boot_files(guest):
    """Names, modes and checksums of all that decides how the host boots."""
    places = "/boot /etc/default /etc/grub.d /etc/systemd/system"
    return on(
        guest,
        f"find {places} -printf '%p %y %m %u\\n' | sort; ls /etc; "
        f"find {places} -type f -size -1024k ! -name '*.mod' ! -name random-seed -exec md5sum {{}} + | sort",
    )


def assert_home(guest, files_before, packages=()):
    """The `packages` that a sweep installs may bring their settings, but may enable no service."""
    assert "bootmatrix.boot" not in on(guest, "cat /proc/cmdline")
    changed = set(boot_files(guest).splitlines()) ^ set(files_before.splitlines())
    settings = {*packages, *(f"/etc/default/{name}" for name in packages)}
    assert [line for line in changed if settings.isdisjoint(line.split())] == []
    assert "claim" not in on(guest, "[ ! -e /var/lib/bootmatrix ] || ls /var/lib/bootmatrix").split()


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.2)


class Sweeps:
    """`bootmatrix` commands on one guest, with the test roles on the roles path."""

    def __init__(self, guest, folder):
        self.guest, self.folder = guest, folder
        self.results = folder / "results"
        self.file = folder / "experiment.yml"
        self.variables = {}
        self.fleet = CHECKOUT / "inventory" / ("stock" if guest and guest.layout else "virtual")
        self._started = []

    def write(self, configs, workloads=("syscall",), **keys):
        configs = {
            name: {"cmdline": each} if isinstance(each, str) else each for name, each in configs.items()
        }
        experiment = {"name": "faults", "rounds": 1, "runs": 1, "configs": configs, "workloads": workloads}
        self.file.write_text(json.dumps(experiment | {"control": False} | keys))

    def start(self, *arguments):
        overrides = self.folder / "overrides.json"
        overrides.write_text(json.dumps(self.variables))
        process = subprocess.Popen(
            [BIN / "bootmatrix", *arguments, "-i", self.fleet, "--", "-e", f"@{overrides}"],
            cwd=self.folder,
            env=users_environment(ANSIBLE_ROLES_PATH=str(CHECKOUT / "tests" / "guests" / "roles")),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._started.append(process)
        return process

    def start_run(self, *options):
        return self.start("run", self.file, "--limit", self.guest.name, "--results", self.results, *options)

    def run(self, *options):
        return finish(self.start_run(*options))

    def command(self, *arguments):
        return finish(self.start(*arguments))

    def boots(self, host=None):
        sweeps = find_sweeps(self.results)
        return sweeps[0].read_journal(host or self.guest.name).boots if sweeps else []

    def console(self):
        return self.guest.console_log.read_text(errors="replace")

    def kill(self, process):
        """As the controller's crash would: with its workers, and with no time to tidy up."""
        for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()


def finish(process, patience=PATIENCE):
    output, _ = process.communicate(timeout=patience)
    print(output)
    return subprocess.CompletedProcess(process.args, process.returncode, output)
