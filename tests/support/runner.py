"""Jobs of the real ansible-runner, each in a private data folder of its own."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent
RUNNER = (str(BIN / "ansible-runner"),)
PLAYBOOK = "- ansible.builtin.import_playbook: bootmatrix.lab.matrix\n"


@dataclass(frozen=True)
class Job:
    folder: Path

    @classmethod
    def create(cls, folder, project, variables, environment=None):
        """`project` is the folder that ansible-playbook works in. It needs no ansible.cfg."""
        (folder / "env").mkdir(parents=True)
        (project / "matrix.yml").write_text(PLAYBOOK)
        (folder / "project").symlink_to(project)
        (folder / "env/extravars").write_text(json.dumps(variables))
        path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        (folder / "env/envvars").write_text(json.dumps(path | (environment or {})))
        return cls(folder)

    def arguments(self, *options):
        return ["run", str(self.folder), "--playbook", "matrix.yml", "--ident", "job", *map(str, options)]

    @property
    def status(self):
        return (self.folder / "artifacts/job/status").read_text()

    @property
    def events(self):
        files = (self.folder / "artifacts/job/job_events").glob("[0-9]*-*.json")
        events = (json.loads(file.read_text()) for file in files if "partial" not in file.name)
        return sorted(events, key=lambda event: event["counter"])

    @property
    def output(self):
        """What AWX would show."""
        return "\n".join(filter(None, (event.get("stdout") for event in self.events)))

    def progress(self, host):
        done = (event["event_data"] for event in self.events if event["event"].endswith("_on_ok"))
        return [
            each["res"]["progress"] for each in done if each["host"] == host and "progress" in each["res"]
        ]


def awx_slice(groups, number, count):
    """As AWX cuts an inventory: every `count`th host by name, with all groups, also those left empty."""
    names = sorted({host for group in groups.values() for host in group["hosts"]})[number - 1 :: count]
    return {
        name: {"hosts": {host: variables for host, variables in group["hosts"].items() if host in names}}
        for name, group in groups.items()
    }
