"""A controller's folder with one simulated host, for nights that run the real playbook."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from support.experiments import write_role
from support.playbooks import own_environment
from support.tree_host import TreeHost
from support.tree_lab import SPIN

from bootmatrix.results.folder import find_sweeps

_TESTS = Path(__file__).parents[1]
_EXPERIMENT = """\
rounds: 1
runs: 1
configs: {default: {}, off: {cmdline: mitigations=off}}
workloads: [spin]
"""


class Controller:
    def __init__(self, folder, inbox):
        self.folder, self.inbox = folder, inbox
        self.results = folder / "results"
        self.host = TreeHost.create(folder / "host")
        role = write_role(folder / "roles", "workload_spin")
        files = {
            role / "tasks/install.yml": "[]",
            role / "tasks/main.yml": "- bootmatrix.lab.measure: {script: run.sh}",
            role / "files/run.sh": SPIN,
            folder / "trial.yml": _EXPERIMENT,
            folder / "hosts.json": json.dumps({"lab": {"hosts": {"one": self._host_variables()}}}),
        }
        for file, text in files.items():
            file.parent.mkdir(exist_ok=True)
            file.write_text(text)
        self.variables = {
            "ANSIBLE_CONNECTION_PLUGINS": str(_TESTS / "support/plugins/connection"),
            "PYTHONPATH": str(_TESTS),
            "BOOTMATRIX_CACHE": str(folder / "cache"),
        }

    def _host_variables(self):
        return {
            "ansible_connection": "tree",
            "ansible_become": False,
            "tree_folder": str(self.host.folder),
            "bootmatrix_settle_seconds": 0,
        }

    @property
    def newest(self):
        return find_sweeps(self.results)[-1]

    @contextmanager
    def night(self, *options, experiment="trial.yml", **variables):
        environment = own_environment(BOOTMATRIX_WEBHOOK_URL=self.inbox.url, **self.variables) | variables
        command = [sys.executable, "-m", "bootmatrix", "nightly", experiment, "-i", "hosts.json", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=self.folder, env=environment, **pipes) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    self.host.unpause()
                    process.terminate()

    def run(self, *options, **keywords):
        with self.night(*options, **keywords) as process:
            return finished(process)


def finished(process):
    stdout, stderr = process.communicate(timeout=600)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def wait_for(condition, process=None):
    limit = time.monotonic() + 600
    while not condition():
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < limit
        time.sleep(0.1)
