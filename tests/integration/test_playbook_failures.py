"""Under a plain ansible-playbook, a job that failed is a failure of the run and of the right host."""

import json
import re

import pytest
from support.tree_project import ANSIBLE_PLAYBOOK, project

__all__ = ["project"]

HOLD = ("bootmatrix.lab.hold", "-e", "config=off experiment=trial.yml")


def failures(finished):
    return {
        host: int(count) for host, count in re.findall(r"(?m)^(\S+) +: ok=.* failed=(\d+)", finished.stdout)
    }


@pytest.mark.parametrize("playbook", [HOLD, ("bootmatrix.lab.restore",)], ids=["hold", "restore"])
def test_the_recap_blames_the_host_that_failed(project, playbook):
    project.add("sound")
    project.add("locked").set(answers=["sudo: a password is required"] * 9)
    finished = project.run(*playbook, program=ANSIBLE_PLAYBOOK, status=2)
    assert failures(finished) == {"sound": 0, "locked": 1}
    assert re.search(r"(?m)^sound: (held in|on its default)", finished.stdout)


def test_the_task_fails_in_a_playbook_of_ones_own(project):
    project.add("one").set(down="No route to host")
    task = {"bootmatrix.lab.boot_once": {"config": {}}}
    (project.folder / "own.yml").write_text(
        json.dumps([{"hosts": "lab", "gather_facts": False, "tasks": [task]}])
    )
    assert "No route to host" in project.run("own.yml", program=ANSIBLE_PLAYBOOK, status=2).stdout


@pytest.mark.parametrize(
    "playbook",
    [
        (*HOLD, "--limit", "skl-01"),
        ("bootmatrix.lab.matrix", "--limit", "skl-01"),
        ("bootmatrix.lab.nightly", "-e", "nightly_controller=misspelt"),
    ],
    ids=["hold", "matrix", "nightly"],
)
def test_a_run_that_matches_no_host_fails(project, playbook):
    """Ansible checks a limit only against an inventory that has hosts."""
    assert "No host matched" in project.run(*playbook, program=ANSIBLE_PLAYBOOK, status=1).stderr


def test_a_limit_that_leaves_no_monitoring_server_fails(project):
    project.add("one")
    project.add("server", group="influxdb")
    finished = project.run("bootmatrix.lab.monitoring", "--limit", "one", program=ANSIBLE_PLAYBOOK, status=2)
    assert "The limit leaves no host of the group influxdb or grafana" in finished.stdout
