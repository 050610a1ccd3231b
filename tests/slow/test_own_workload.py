"""The manual's example of a workload role, from a folder outside the project, in a sweep."""

import re

import pytest
from support.tree_project import project

from bootmatrix.util import shipped

__all__ = ["project"]

# A simulated host has the real gzip, and no package manager.
PACKAGE_MANAGER = {"apt-get": "exit 1", "dpkg-query": "echo installed gzip 1.13-1"}


def write_the_manuals_role(folder):
    manual = (shipped.COLLECTION / "docs/guides/own-workload.md").read_text()
    section = manual.partition("\n## A role of your own\n")[2].partition("\n## ")[0]
    for name, text in re.findall(r"^`(\w+/[\w.]+)` (?:.+\n)+\n```\w+\n((?s:.*?))```", section, re.M):
        file = folder / "workload_gzip" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


def test_the_manuals_role_runs_in_a_sweep_from_the_roles_path(project):
    roles = project.base / "our roles"
    write_the_manuals_role(roles)
    project.environment["ANSIBLE_ROLES_PATH"] = str(roles)
    host = project.add("one")
    for name, text in PACKAGE_MANAGER.items():
        (host.folder / "bin" / name).write_text(f"#!/bin/sh\n{text}\n")
        (host.folder / "bin" / name).chmod(0o755)
    small = {"name": "small", "level": 9, "megabytes": 3}
    project.experiment(size="quick", runs=2, workloads=["gzip", {"gzip": small}])

    project.run("run", "trial.yml")

    boots = project.journal("one")
    assert sorted(boot.config for boot in boots) == ["default", "off"]
    for boot in boots:
        for name, megabytes in {"gzip": 10, "small": 3}.items():
            record = boot.workloads[name]
            assert (record.outcome, record.tool_version) == ("ok", "gzip 1.13-1")
            output = (project.sweep.path / record.output).read_text()
            seconds = re.findall(r"^=== run \d: exit status 0, (\S+) s", output, re.M)
            assert record.samples == {
                "speed": pytest.approx([megabytes / float(s) for s in seconds], rel=0.01)
            }
            assert len(seconds) == 2
    assert project.sweep.read_manifest().metrics["gzip"]["speed"].unit == "MB/s"


def test_mistakes_in_a_role_are_named_before_any_host_is_touched(project):
    project.add("one")
    (project.role("bare") / "tasks/install.yml").unlink()
    project.experiment(workloads=["bare"])
    assert "has no tasks/install.yml" in project.run("run", "trial.yml", status=2).stderr
    project.role("dashed", options="block-size: {type: int}")
    project.experiment(workloads=["dashed"])
    assert "'block-size' cannot be a shell variable" in project.run("check", "trial.yml", status=2).stderr
    assert project.is_untouched()


INSTALL = """\
- bootmatrix.lab.program: {source: hello.c, windows: absent.c}
  when: true  # With a condition, `check` does not look for the files.
- bootmatrix.lab.program: {windows: hello.c}
- bootmatrix.lab.tool: {source: own.txt}
- bootmatrix.lab.tool: {file: supplied.txt}
- bootmatrix.lab.tool: {program: absent.exe}
"""


def test_a_linux_host_gets_its_programs_and_files_and_nothing_of_windows(project):
    role = project.role("kit", install=INSTALL)
    (role / "files/hello.c").write_text("int main(void) { return 0; }\n")
    (role / "files/own.txt").write_text("the role's")
    (project.base / "supplied.txt").write_text("the lab's")
    host = project.add("one", bootmatrix_tools=str(project.base))
    project.experiment(configs={"default": {}}, workloads=["kit"])

    project.run("run", "trial.yml")

    files = {file.name: file.read_bytes() for file in (host.root / "var/lib/bootmatrix/bin").glob("[!.]*")}
    assert files.pop("hello").startswith(b"\x7fELF")
    assert files == {"own.txt": b"the role's", "supplied.txt": b"the lab's"}
    [boot] = project.journal("one")
    assert re.findall(r"(\S+) [0-9a-f]{12}", boot.workloads["kit"].tool_version) == [
        "hello",
        "own.txt",
        "supplied.txt",
    ]
