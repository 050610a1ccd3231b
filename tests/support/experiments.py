"""Experiment files and small workload roles, written into a test's own folder."""

import textwrap

import pytest

from bootmatrix.experiment.file.loader import load_experiment
from bootmatrix.util.errors import InputError
from bootmatrix.workloads.catalog import Catalog

DESCRIPTION = """\
systems: [linux]
sizes:
  full: {seconds: 10, time_limit: 60}
  quick: {seconds: 1, time_limit: 30}
metrics:
  speed: {unit: ops/s, better: higher, primary: true, pattern: 'speed (\\d+)'}
"""

DISK_DESCRIPTION = (
    DESCRIPTION.replace("time_limit: 30", "time_limit: 30, options: {files: 10}") + "minimum: {files: 1}\n"
)

DISK_OPTIONS = """\
profile: {type: str, choices: [4k-q32t1, 1m-seq, "off"], default: 1m-seq}
files: {type: int, default: 1000}
seconds: {type: float}
direct: {type: bool}
label: {type: str}
engines: {type: list, elements: str}
environment: {type: dict}
"""


def write_role(folder, name, description=DESCRIPTION, options=None):
    meta = folder / name / "meta"
    meta.mkdir(parents=True)
    (meta / "workload.yml").write_text(description)
    if options:
        specs = "argument_specs:\n  main:\n    options:\n" + textwrap.indent(options, " " * 6)
        (meta / "argument_specs.yml").write_text(specs)
    return meta.parent


class Lab:
    """A folder with the workloads `spin`, which has no options, and `disk`, which has one of each type."""

    def __init__(self, folder):
        self.folder = folder
        self.roles = folder / "roles"
        self.file = folder / "trial.yml"
        write_role(self.roles, "workload_spin")
        write_role(self.roles, "workload_disk", DISK_DESCRIPTION, DISK_OPTIONS)

    def write(self, text):
        """Adds configs and workloads at the end where the text has none."""
        text = textwrap.dedent(text).strip("\n") + "\n"
        if "configs:" not in text and "axes:" not in text:
            text += "configs: {default: {}}\n"
        if "workloads:" not in text:
            text += "workloads: [spin]\n"
        self.file.write_text(text, encoding="utf-8")
        return self.file

    def load(self, text=None):
        return load_experiment(self.file if text is None else self.write(text), Catalog([self.roles]))

    def problems(self, text=None):
        """Each as `LINE: MESSAGE`."""
        with pytest.raises(InputError) as caught:
            self.load(text)
        prefix = f"{self.file}:"
        lines = str(caught.value).splitlines()
        return [line.removeprefix(prefix) for line in lines if line.startswith(prefix)]

    def problem(self, text=None):
        problems = self.problems(text)
        assert len(problems) == 1, problems
        return problems[0]
