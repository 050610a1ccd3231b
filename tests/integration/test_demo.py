"""The script of `make demo`, with the real InfluxDB and a simulated host in place of the guests."""

import sys

from support.tree_project import ANSIBLE_PLAYBOOK, TESTS, project

__all__ = ["project"]

DEMO = "import sys, pathlib, demo; sys.exit(demo.demo(pathlib.Path.cwd(), sys.argv[1:]))"

BUSY = "head -c 50MB /dev/zero | sha256sum; echo speed 1"


def test_the_demo_reads_back_every_sample_and_cost(project):
    # With this machine's counters and some work, the sweep has costs beside its samples.
    (project.add("one", bootmatrix_quiet_seconds=0).root / "proc/stat").symlink_to("/proc/stat")
    (project.folder / "roles/workload_spin/files/run.sh").write_text(BUSY)
    (project.folder / "trial.yml").rename(project.folder / "demo.yml")
    project.environment["PYTHONPATH"] += f":{TESTS.parent / 'scripts'}"
    playbook = [*ANSIBLE_PLAYBOOK, "bootmatrix.lab.matrix", "-e", "experiment=demo.yml"]
    finished = project.run(*playbook, program=(sys.executable, "-c", DEMO))
    costs = sum(len(boot.workloads["spin"].costs) for boot in project.journal("one"))
    assert costs >= 2
    assert f"Read back from InfluxDB: all {2 + costs} samples." in finished.stdout
