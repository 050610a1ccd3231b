"""A user's folder with an inventory of simulated hosts, on which the real commands and playbooks run."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support.cli import Finished
from support.experiments import write_role
from support.tree_host import TreeHost
from support.tree_lab import SPIN

from bootmatrix.results.folder import find_sweeps

TESTS = Path(__file__).parents[1]
BOOTMATRIX = (sys.executable, "-m", "bootmatrix")
ANSIBLE_PLAYBOOK = (sys.executable, "-m", "ansible.cli.playbook")
MEASURE = "- bootmatrix.lab.measure: {script: run.sh}\n"
TWO_CONFIGS = {"default": {}, "off": {"cmdline": "mitigations=off"}}
_WAIT_SECONDS = 300


def wait_for(condition):
    deadline = time.monotonic() + _WAIT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Project:
    def __init__(self, base, name="project"):
        self.base, self.folder = base, base / name
        self.folder.mkdir()
        self.trees, self.groups, self.processes = {}, {}, []
        (base / "empty.cfg").touch()
        foreign = ("INFLUX_", "ANSIBLE_", "BOOTMATRIX_")
        self.environment = {
            name: text for name, text in os.environ.items() if not name.startswith(foreign)
        } | {
            "ANSIBLE_CONFIG": str(base / "empty.cfg"),
            "ANSIBLE_HOME": str(base / "ansible"),
            "ANSIBLE_CONNECTION_PLUGINS": str(TESTS / "support/plugins/connection"),
            "ANSIBLE_INVENTORY": str(base / "hosts.yml"),
            "BOOTMATRIX_CACHE": str(base / "cache"),
            "BOOTMATRIX_KEY_FILE": str(base / "digest.key"),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")])),
            "no_proxy": "127.0.0.1",
        }
        self.role("spin")
        self.experiment()

    def add(self, name, layout="systemd-boot", group="lab", **variables):
        tree = self.trees[name] = TreeHost.create(self.base / f"host{len(self.trees)}", layout)
        usual = {
            "ansible_connection": "tree",
            # As root, no command is wrapped in this machine's sudo.
            "ansible_user": "root",
            "ansible_remote_tmp": str(tree.root / "tmp"),
            "tree_folder": str(tree.folder),
            "bootmatrix_settle_seconds": 0,
            "bootmatrix_reboot_timeout": _WAIT_SECONDS,
        }
        self.list(name, group, **usual | variables)
        return tree

    def list(self, name, group="lab", **variables):
        self.groups.setdefault(group, {"hosts": {}})["hosts"][name] = variables
        (self.base / "hosts.yml").write_text(json.dumps(self.groups, ensure_ascii=False))

    def role(self, name, script=SPIN, install="[]\n", main=MEASURE, options=None):
        role = write_role(self.folder / "roles", f"workload_{name}", options=options)
        for file, text in {
            "files/run.sh": script,
            "tasks/install.yml": install,
            "tasks/main.yml": main,
        }.items():
            (role / file).parent.mkdir(exist_ok=True)
            (role / file).write_text(text)
        return role

    def experiment(self, **changes):
        usual = {"rounds": 1, "runs": 1, "seed": 1, "configs": TWO_CONFIGS, "workloads": ["spin"]}
        usual["control"] = False
        (self.folder / "trial.yml").write_text(json.dumps(usual | changes, ensure_ascii=False))

    def start(self, *arguments, program=BOOTMATRIX, **streams):
        """In a session of its own, which is then like a terminal's foreground job."""
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        } | streams
        process = subprocess.Popen(
            [*program, *arguments],
            cwd=self.folder,
            env=self.environment,
            text=True,
            start_new_session=True,
            **streams,
        )
        self.processes.append(process)
        return process

    def finish(self, process):
        stdout, stderr = process.communicate(timeout=_WAIT_SECONDS)
        assert "Traceback" not in (stderr or ""), stderr
        return Finished(process.returncode, stdout, stderr)

    def run(self, *arguments, status=0, program=BOOTMATRIX):
        finished = self.finish(self.start(*arguments, program=program))
        assert finished.status == status, finished.stdout + finished.stderr
        return finished

    @property
    def sweep(self):
        return find_sweeps(self.folder / "results")[-1]

    def journal(self, host):
        return self.sweep.read_journal(host).boots

    def is_untouched(self):
        return not any(tree["scripts"] for tree in self.trees.values())

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        each.kill()
                process.communicate()
        for tree in self.trees.values():
            tree.unpause()


@pytest.fixture
def project(tmp_path):
    with contextlib.closing(Project(tmp_path)) as opened:
        yield opened
