"""The collection as other people's playbooks use it, on simulated hosts."""

import json
import subprocess
import sys
import tomllib

import pytest
from ruamel.yaml import YAML
from support.manual import blocks
from support.tree_project import ANSIBLE_PLAYBOOK, MEASURE, TESTS, project

from bootmatrix.results.gaps import sweep_gaps

__all__ = ["project"]

CHECKOUT = TESTS.parent
OFF = {"bootmatrix.lab.boot_once": {"config": {"cmdline": "mitigations=off"}}, "register": "booted"}
HOME = {"bootmatrix.lab.go_home": {}, "register": "home"}
FACTS = {"bootmatrix.lab.mitigation_facts": {}}
PROTECTED = "ansible_facts.mitigations.vulnerabilities.meltdown.protected"


def that(*conditions):
    return {"ansible.builtin.assert": {"that": list(conditions)}}


def play(project, tasks, *options, status=0):
    (project.folder / "own.yml").write_text(
        json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}])
    )
    return project.run("own.yml", *options, program=ANSIBLE_PLAYBOOK, status=status)


def test_a_playbook_boots_a_host_reads_it_and_sends_it_home(project):
    tree = project.add("one")
    before = tree.lasting_files()
    observed = "booted.observed.vulnerabilities.meltdown == 'Vulnerable'"
    play(project, [FACTS, that(PROTECTED), OFF, FACTS, that(f"not {PROTECTED}", observed)])
    assert "holds it in the config 'boot_once'" in project.run("run", "trial.yml", status=1).stderr
    play(project, [HOME, that("home is changed")], "--check")
    assert not tree.is_home
    play(project, [HOME, that("home is changed"), HOME, that("home is not changed")])
    assert (len(tree.test_boots), tree.is_home, tree.is_claimed, tree.lasting_files()) == (
        1,
        True,
        False,
        before,
    )


def test_the_manuals_playbook_runs(project):
    tree = project.add("one")
    [example] = [text for text in blocks("yaml").values() if "hosts: lab" in text and "boot_once" in text]
    (project.folder / "own.yml").write_text(example)
    assert '"Vulnerable"' in project.run("own.yml", program=ANSIBLE_PLAYBOOK).stdout
    assert (len(tree.test_boots), tree.is_home, tree.is_claimed) == (1, True, False)


def test_check_mode_and_bad_input_reboot_nothing(project):
    tree, outsider = project.add("one"), project.add("web", group="servers")
    misspelt = {"bootmatrix.lab.boot_once": {"config": {"cmdlin": "nopti"}}, "ignore_errors": True}
    tasks = [OFF, that("booted is changed"), misspelt, HOME, that("home is not changed")]
    printed = play(project, tasks, "--check", status=2).stdout
    assert "web is not in the group lab" in printed
    assert "Did you mean 'cmdline'?" in printed
    assert "one                        : ok=5" in printed
    assert (tree["boots"], outsider["boots"], tree.is_claimed) == ([], [], False)


def test_a_config_that_does_not_take_effect_fails_the_task_with_the_host_home(project):
    tree = project.add("one")
    task = {"bootmatrix.lab.boot_once": {"config": {"sysctl": {"vm.swapiness": 1}}}}
    assert "rejected: sysctl vm.swapiness did not take effect" in play(project, [task], status=2).stdout
    assert (tree.is_home, tree.is_claimed) == (True, False)


MOMENTS = ("before_sweep", "after_boot", "after_workloads", "after_sweep")


def add_hooks(project, host, failing=""):
    """Each hook notes its moment, and whether the host is then in a test boot."""
    log = project.folder / f"{host}.log"
    for moment in MOMENTS:
        line = f"echo {moment} {{{{ sweep_boot.config | default('') }}}} "
        line += f'$(grep -c bootmatrix.boot "$BOOTMATRIX_ROOT/proc/cmdline") >>{log}'
        tasks = [{"ansible.builtin.raw": line}]
        if moment == failing:
            tasks.append({"ansible.builtin.fail": {"msg": "the meter is off"}})
        (project.folder / f"{host}-{moment}.yml").write_text(json.dumps(tasks))
    return project.add(host, bootmatrix_hooks={moment: f"{host}-{moment}.yml" for moment in MOMENTS})


def noted(project, host):
    return (project.folder / f"{host}.log").read_text().splitlines()


def test_hooks_run_at_their_moments_and_one_that_fails_fails_its_boot_or_host(project):
    trees = {host: add_hooks(project, host, failing=host) for host in ("sound", *MOMENTS)}
    project.role("tasks", main="- ansible.builtin.debug:\n" + MEASURE)
    project.experiment(configs={"off": {"cmdline": "mitigations=off"}}, workloads=["tasks", "spin"])
    project.run("run", "trial.yml", status=1)

    whole = ["before_sweep 0", "after_boot off 1", "after_workloads off 1", "after_sweep 0"]
    assert [noted(project, host) for host in ("sound", "after_workloads", "after_sweep")] == [whole] * 3
    assert noted(project, "before_sweep") == ["before_sweep 0", "after_sweep 0"]
    assert noted(project, "after_boot") == ["before_sweep 0", "after_boot off 1", "after_sweep 0"]
    outcomes = {host: [boot.outcome for boot in project.journal(host)] for host in trees}
    assert list(outcomes.values()) == [["ok"], [], ["failed"], ["failed"], ["ok"]]
    assert [each.samples for each in project.journal("sound")[0].workloads.values()] == [{"speed": [200]}] * 2
    assert not any(each.samples for each in project.journal("after_workloads")[0].workloads.values())
    gaps = "\n".join(sweep_gaps(project.sweep))
    assert all(f"the hook {each} ({each}-{each}.yml) failed: the meter is off" in gaps for each in MOMENTS)
    assert all(tree.is_home and not tree.is_claimed for tree in trees.values())


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "there is no task file hook.yml"), ("- no_such: {}", "no_such")]
)
def test_a_hook_that_cannot_be_loaded_stops_the_sweep_before_any_host_is_touched(project, text, cause):
    project.add("one", bootmatrix_hooks={"after_boot": "hook.yml"})
    if text:
        (project.folder / "hook.yml").write_text(text)
    finished = project.finish(project.start("run", "trial.yml"))
    assert (finished.status != 0, cause in finished.stderr, project.is_untouched()) == (True, True, True)


def ansible(project, command, *arguments, folder=None):
    program = [sys.executable, "-m", f"ansible.cli.{command}", *arguments]
    options = {"cwd": folder or project.folder, "env": project.environment, "stdin": subprocess.DEVNULL}
    return subprocess.run(program, capture_output=True, text=True, check=True, **options).stdout


def test_every_public_plugin_is_documented(project):
    actions = {file.stem for file in (CHECKOUT / "plugins/action").glob("[!_]*.py")}
    names = {"module": actions, "filter": {"guest_ssh_args", "is_windows", "needs_become"}}
    for kind, expected in (names | {"callback": {"guard", "progress"}}).items():
        listed = json.loads(ansible(project, "doc", "--list", "--json", "--type", kind, "bootmatrix.lab"))
        assert {name.rpartition(".")[2] for name in listed} == expected
        assert not any("UNDOCUMENTED" in text for text in listed.values())


def test_the_tarball_beside_the_python_package_runs_a_sweep(project):
    version = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
    assert YAML().load(CHECKOUT / "galaxy.yml")["version"] == version
    ansible(project, "galaxy", "collection", "build", "--output-path", project.base, folder=CHECKOUT)
    project.environment |= {
        "ANSIBLE_COLLECTIONS_PATH": str(project.base / "collections"),
        "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
    }
    ansible(project, "galaxy", "collection", "install", project.base / f"bootmatrix-lab-{version}.tar.gz")
    project.add("one")
    printed = project.run(
        "bootmatrix.lab.matrix", "-vv", "-e", "experiment=trial.yml", program=ANSIBLE_PLAYBOOK
    )
    assert str(project.base / "collections/ansible_collections/bootmatrix/lab/roles/sweep") in printed.stdout
    assert [boot.outcome for boot in project.journal("one")] == ["ok", "ok"]
