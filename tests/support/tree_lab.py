"""A lab of simulated hosts, driven in this process as the playbook drives it, on a clock that never waits."""

import fnmatch
import os
import subprocess
import textwrap

import pytest
from support.experiments import write_role
from support.tree_host import TreeHost

from bootmatrix.axes.bios import board, by_hand, change, flashing, redfish, updates
from bootmatrix.host import claims, recovery
from bootmatrix.host.settings import PREFIX, read_settings
from bootmatrix.sweep import pacing, preparation, steps
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.proposal import Order, propose
from bootmatrix.sweep.start import finish, start
from bootmatrix.targets.survey import make_host
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError

SPIN = """\
read -r cmdline <"$BOOTMATRIX_ROOT/proc/cmdline"
case $cmdline in *mitigations=off*) echo speed 200 ;; *) echo speed 100 ;; esac
"""


class Clock:
    def __init__(self):
        self.now = 0
        self.on_sleep = lambda: None

    def monotonic(self):
        return self.now

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.on_sleep()


def ended_owner():
    """A playbook on this controller that is no longer running."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        return Owner.of(process.pid)


class TreeLab:
    """Also the Inventory. A pattern is a comma-separated list of groups and host globs."""

    limit = ""

    def __init__(self, folder, clock):
        self.folder, self.clock = folder, clock
        self.trees, self.variables, self.groups = {}, {}, {"lab": []}
        self.said = []
        self.owner = Owner.of(os.getpid())
        for role in ("spin", "other"):
            write_role(folder / "roles", f"workload_{role}")

    def add(self, name="one", layout="systemd-boot", *, tree=None, power=False, **settings):
        tree = self.trees[name] = tree or TreeHost.create(self.folder / "hosts" / name, layout)
        usual = {
            "settle_seconds": 0,
            "reboot_timeout": 5,
            "console_command": ["cat", f"{tree.folder}/console"],
        }
        self.list(name, **usual | ({"power": {"command": [name]}} if power else {}) | settings)
        return tree

    def list(self, name, group="lab", **settings):
        self.groups.setdefault(group, []).append(name)
        self.variables[name] = {PREFIX + key: value for key, value in settings.items()}

    def host(self, name="one"):
        return make_host(name, self.trees[name], self.settings(name), self.said.append)

    def settings(self, host):
        return read_settings(host, self.variables[host])

    @property
    def names(self):
        return [*self.groups, *self.variables]

    @property
    def within_limit(self):
        return self.match(self.limit or "*")

    def named_by(self, pattern):
        return pattern.split(",") if pattern else []

    def match(self, pattern):
        parts = self.named_by(pattern)
        return [
            host for part in parts for host in self.groups.get(part) or fnmatch.filter(self.variables, part)
        ]

    def experiment(self, configs="{default: {}}", rounds=1, workloads="[spin]", more="", control=False):
        text = f"rounds: {rounds}\nruns: 2\nseed: 1\nconfigs: {configs}\nworkloads: {workloads}\n"
        text += "" if control else "control: false\n"
        (self.folder / "trial.yml").write_text(text + textwrap.dedent(more))

    def propose(self, **order):
        return propose(Order("trial.yml", **order), self)

    def start(self, owner=None, **order):
        self.started = start(self.propose(**order), owner or self.owner)
        self.results = self.started.folder
        return self.started.assignments

    def sweep(self, **order):
        for assignment in self.start(**order):
            self.take_through(assignment)
        finish(self.results, self.started.work)

    def take_through(self, assignment):
        host = self.host(assignment.record.host)
        try:
            self.prepare(assignment)
            while assignment.pending and not assignment.unsafe:
                self.boot(assignment)
            if assignment.unsafe:
                preparation.give_up(assignment, assignment.unsafe)
        except BootmatrixError as error:
            assignment.is_lost = isinstance(error, recovery.HostLostError)
            preparation.give_up(assignment, str(error))
        preparation.send_home(assignment, host)

    def prepare(self, assignment):
        preparation.claim_and_survey(assignment, self.host(assignment.record.host))
        preparation.get_ready(assignment, self.host(assignment.record.host))
        pacing.review(assignment)

    def boot(self, assignment):
        host = self.host(assignment.record.host)
        (self.folder / "spin.sh").write_text(SPIN)
        assignment.scripts = dict.fromkeys(assignment.roles, self.folder / "spin.sh")
        steps.advance(assignment, host, assignment.pending[0])
        if not assignment.unsafe:
            pacing.review(assignment)
        assignment.save()
        assert Assignment.load(assignment.work, host.name).model_dump(mode="json") == assignment.model_dump(
            mode="json"
        )

    def by_config(self, host="one"):
        return {boot.config: boot for boot in self.journal(host)}

    def outcomes(self, host="one"):
        return [(boot.config, boot.outcome) for boot in self.journal(host)]

    def journal(self, host="one"):
        return self.results.read_journal(host).boots


@pytest.fixture
def lab(tmp_path, monkeypatch):
    trees = TreeLab(tmp_path, Clock())
    for module in (recovery, claims, by_hand, change, flashing, board, redfish, updates):
        monkeypatch.setattr(module, "time", trees.clock)
    # The power command is the host's name. Starting Python for each reset would be slow.
    for module in (recovery, change):
        monkeypatch.setattr(module, "reset_power", lambda power, _: trees.trees[power.command[0]].reset())
    for module in (
        "sweep.start",
        "host.recovery",
        "axes.bios.by_hand",
        "axes.bios.dell_jobs",
        "axes.bios.flashing",
        "axes.kernel.axis",
    ):
        monkeypatch.setattr(f"bootmatrix.{module}.cache_folder", lambda: tmp_path)
    monkeypatch.chdir(tmp_path)
    return trees
