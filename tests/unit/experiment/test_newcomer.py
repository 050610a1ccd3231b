"""Slips of a first day, each of which must be answered with what to do next."""

import importlib

import pytest
from support.cli import bootmatrix

from bootmatrix.experiment.file.config_search import find_config
from bootmatrix.util.errors import InputError
from bootmatrix.workloads.role_tasks import ARGUMENTS


def check_with_tasks(lab, tasks, stem="main"):
    role = lab.roles / "workload_spin"
    for name, text in {f"tasks/{stem}.yml": tasks, "files/run.sh": ""}.items():
        (role / name).parent.mkdir()
        (role / name).write_text(text)
    lab.write("workloads: [spin]")
    return bootmatrix("check", lab.file)


@pytest.mark.parametrize(
    ("stem", "task", "expected"),
    [
        ("main", "measure: {script: rn.sh}", "main.yml:1: there is no file 'rn.sh'. Put it in "),
        ("main", "measure: {script: run.sh, windows: run.ps1}", "there is no file 'run.ps1'"),
        ("main", "measure: {scrpt: run.sh}", "Did you mean 'script'?"),
        ("install", "program: {source: spin.c}", "install.yml:1: there is no file 'spin.c'"),
        ("install", "packages: {name: [gzip]}", "Did you mean 'names'?"),
        ("install", "tool: {file: a.jar, sha265: x}", "Did you mean 'sha256'?"),
    ],
)
def test_a_task_that_is_sure_to_fail_is_refused_offline(lab, stem, task, expected):
    finished = check_with_tasks(lab, f"- bootmatrix.lab.{task}\n", stem)
    assert finished.status == 2
    assert expected in finished.stderr


@pytest.mark.parametrize(
    "tasks",
    [
        "",
        "- bootmatrix.lab.measure: {script: run.sh}",
        "- bootmatrix.lab.measure: {script: files/run.sh}",
        "- bootmatrix.lab.measure: script=run.sh",
        "- bootmatrix.lab.measure: {script: '{{ chosen }}.sh'}",
        "- bootmatrix.lab.measure: {script: /run/written-by-an-earlier-task.sh}",
        "- {bootmatrix.lab.measure: {script: rare.sh}, when: [rare]}",
        "- ansible.builtin.debug: {msg: !vault abc}",
    ],
)
def test_what_only_ansible_can_judge_passes(lab, tasks):
    assert check_with_tasks(lab, tasks).status == 0


@pytest.mark.parametrize("action", ARGUMENTS)
def test_the_arguments_are_those_of_the_actions(action):
    plugin = importlib.import_module(f"ansible_collections.bootmatrix.lab.plugins.action.{action}")
    assert set(ARGUMENTS[action]) == plugin.ActionModule._VALID_ARGS


def test_a_role_that_is_shown_says_that_it_lacks_its_tasks(lab):
    finished = bootmatrix("workloads", "spin")
    assert finished.status == 0
    assert "has no tasks/install.yml" in finished.stderr


def test_an_inventory_in_place_of_the_experiment(lab):
    lab.file.write_text("lab:\n  hosts:\n    one:\n")
    assert bootmatrix("check", lab.file).stderr.endswith("Give it with -i, after the experiment's name.\n")


@pytest.mark.parametrize(("configs", "is_told"), [("{a: {}}", True), ("{a: {}, b: {cmdline: nopti}}", False)])
def test_one_config_is_valid_but_compares_nothing(lab, configs, is_told):
    lab.write(f"configs: {configs}")
    finished = bootmatrix("check", lab.file)
    assert (finished.status, "a comparison needs a second" in finished.stdout) == (0, is_told)


def test_a_broken_experiment_says_why_it_stops_the_search_for_a_config(lab):
    (lab.folder / "experiments").mkdir()
    (lab.folder / "experiments/draft.yml").write_text("configs: [")
    with pytest.raises(InputError, match=r"(?s)draft\.yml:1.*name one with --experiment"):
        find_config("off", "", lab.folder)
    assert find_config("off", "demo", lab.folder).cmdline == "mitigations=off"
