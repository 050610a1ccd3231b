"""Roles that change the machine, through the real command on a simulated host."""

from support.tree_project import MEASURE, project

__all__ = ["project"]

CONTROL = "$BOOTMATRIX_ROOT/sys/devices/system/cpu/smt/control"
OFF, ON = (f"- ansible.builtin.raw: echo {value} >{CONTROL}\n" for value in ("off", "on"))
CHANGE = "smt/control went from on to off"


def workloads_of(project, workloads):
    project.add("one")
    project.experiment(configs={"default": {}}, workloads=workloads)
    finished = project.run("run", "trial.yml", status=1)
    assert CHANGE in finished.stderr
    [boot] = project.journal("one")
    return boot.workloads


def test_a_commands_prepare_costs_it_and_the_later_workloads(project):
    command = {"name": "cheat", "prepare": f"echo off >{CONTROL}", "run": "true"}
    project.role("later")
    found = workloads_of(project, ["spin", {"command": command}, "later"])
    assert [(each.outcome, bool(each.samples)) for each in found.values()] == [
        ("ok", True),
        ("failed", False),
        ("skipped", False),
    ]
    assert found["later"].cause == f"the machine changed during the warm-up of cheat: {CHANGE}"


def test_a_roles_own_tasks_are_held_to_the_state_too(project):
    roles = {
        "undone": OFF + MEASURE + ON,
        "first": MEASURE,
        "after": MEASURE + OFF,
        "second": MEASURE,
        "mender": ON + MEASURE,
        "broken": OFF + "- ansible.builtin.fail: {msg: no disk}\n",
        "third": MEASURE,
    }
    for name, main in roles.items():
        project.role(name, main=main)
    found = workloads_of(project, list(roles))
    assert [name for name, each in found.items() if each.samples] == ["first"]
    blamed = {"undone": "undone", "after": "after", "second": "after", "broken": "broken", "third": "broken"}
    for name, culprit in blamed.items():
        assert f"during the tasks of {culprit}: {CHANGE}" in found[name].cause
    assert found["broken"].cause.startswith("no disk")
