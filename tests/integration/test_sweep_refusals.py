"""What is refused before any host is changed."""

import pytest
from support.local_shell import this_boot_id
from support.tree_project import project

__all__ = ["project"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "trial.yml", "--limit", "mail"], "'mail' is outside the group lab"),
        (["run", "trial.yml", "--limit", "nobody"], "nobody"),
        (["run", "missing.yml"], "no experiment 'missing.yml'"),
        (["run", "trial.yml", "--resume"], "no sweep to resume"),
        (["run", "trial.yml", "-i", "missing"], "the inventory missing does not exist"),
        (["hold", "mail", "--config", "off", "--experiment", "trial.yml"], "'mail' is outside the group lab"),
        (["run", "trial.yml", "--limit", "onee"], "`ansible-inventory --graph lab` lists"),
        (["release", ""], "the host's name is empty"),
    ],
)
def test_bad_input_exits_with_2_and_touches_nothing(project, arguments, words):
    project.add("mail", group="office")
    project.add("one")
    finished = project.run(*arguments, status=2)
    assert words in finished.stderr
    assert (finished.stdout, project.is_untouched()) == ("", True)
    assert not (project.folder / "results").exists()


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"bootmatrix_reboot_timout": 5}, "Did you mean 'bootmatrix_reboot_timeout'?"),
        ({"bootmatrix_power": {"command": "{{ outlet }}"}}, "'outlet' is undefined. Define it there"),
    ],
)
def test_a_mistake_in_one_hosts_settings_stops_all(project, variables, words):
    project.add("one")
    project.add("two", **variables)
    stderr = project.run("run", "trial.yml", status=2).stderr
    assert "in the inventory, for two" in stderr
    assert words in stderr
    assert project.is_untouched()


def test_a_role_with_an_unknown_module_stops_the_sweep_before_any_host_is_touched(project):
    project.add("one")
    project.role("typo", main="- ansible.builtin.comand: uptime\n")
    project.experiment(workloads=["spin", "typo"])
    assert "ansible.builtin.comand" in project.run("run", "trial.yml", status=2).stderr
    assert project.is_untouched()
    assert not (project.folder / "results").exists()


def test_a_host_outside_the_lab_is_not_even_connected_to(project):
    project.list("switch", group="network", ansible_connection="not_installed", ansible_host="{{ unset }}")
    mail = project.add("mail", group="office")
    project.add("one")
    project.experiment(hosts="all", configs={"default": {}})
    project.run("run", "trial.yml")
    assert (mail["scripts"], list(project.sweep.read_manifest().plan.hosts)) == (0, ["one"])


def test_the_controller_is_refused_under_any_name(project):
    tree = project.add("alias")
    tree.write({"proc/sys/kernel/random/boot_id": f"{this_boot_id()}\n"})
    assert "is the controller itself" in project.run("run", "trial.yml", status=1).stderr
    assert (tree["scripts"], tree["boots"], tree.is_claimed) == (1, [], False)
