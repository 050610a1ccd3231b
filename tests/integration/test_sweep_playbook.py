"""Sweeps through the real command and playbook, on simulated hosts."""

import contextlib
import os
import pty
import re
import socket
from pathlib import Path

import psutil
import pytest
from support.tree_host import WORKLOAD
from support.tree_project import ANSIBLE_PLAYBOOK, MEASURE, TESTS, Project, project, wait_for

from bootmatrix.results.folder import find_sweeps

__all__ = ["project"]

ONE_CONFIG = {"default": {}}
WITH_TASKS = f"- ansible.builtin.debug: {{msg: preparing}}\n{MEASURE}"


@pytest.mark.parametrize("main", [MEASURE, WITH_TASKS], ids=["scripts", "tasks"])
def test_hosts_with_different_orders_each_keep_their_own(project, main):
    trees = [
        project.add(name, layout) for name, layout in (("a", "debian"), ("b", "rhel9"), ("c", "systemd-boot"))
    ]
    before = [tree.lasting_files() for tree in trees]
    project.role("second", main=main)
    configs = {
        name: {"cmdline": f"name={name} {config}"}
        for name, config in {"default": "", "off": "mitigations=off", "nopti": "pti=off"}.items()
    }
    project.experiment(configs=configs, workloads=["spin", "second"], seed=3)
    plan = project.run("plan", "trial.yml", "--format", "json").json["hosts"]
    orders = {host: [boot["config"] for boot in boots] for host, boots in plan.items()}
    assert len(set(map(tuple, orders.values()))) == 3
    assert project.is_untouched()
    assert not (project.folder / "results").exists()

    finished = project.run("run", "trial.yml")
    for host, tree in project.trees.items():
        assert [re.search(r" name=(\w+)", cmdline)[1] for cmdline in tree.test_boots] == orders[host]
        samples = {boot.config: boot.workloads["second"].samples["speed"] for boot in project.journal(host)}
        assert samples == {"default": [100], "off": [200], "nopti": [100]}
        assert (tree.is_home, tree.is_claimed) == (True, False)
        assert f"{host}: boot 2/3, {orders[host][1]}, round 1, about" in finished.stderr
    assert [tree.lasting_files() for tree in trees] == before
    assert "second" in finished.stdout
    assert "boot 2/3" not in finished.stdout
    assert not re.search(r"TASK \[|\x1b|WARNING", finished.stdout + finished.stderr)
    assert sorted(path.name for path in project.sweep.path.iterdir()) == [
        "experiment.yml",
        "hosts",
        "manifest.json",
        "report.html",
    ]


def test_one_hosts_failure_never_stops_another(project):
    project.add("off-line").set(down="No route to host")
    project.add("new-key", bootmatrix_reboot_timeout=10).set(down_after_boot="Host key verification failed.")
    # It accepts the connection and never answers.
    project.add("mute", bootmatrix_reboot_timeout=1).when("# bootmatrix boot_identity", "pause")
    project.add("bare", refuses_install=True)
    project.add("sound").when(WORKLOAD, "pause")
    project.add("quick")
    install = "- ansible.builtin.fail: {msg: no such package}\n  when: refuses_install is defined\n"
    project.role("picky", install=install)
    project.experiment(workloads=["picky"])
    process = project.start("run", "trial.yml")
    wait_for(lambda: project.trees["sound"].is_paused and len(project.trees["quick"]["boots"]) == 3)
    project.trees["sound"].unpause()
    finished = project.finish(process)
    assert finished.status == 1
    causes = {
        "off-line": "No route to host",
        "new-key": "Host key verification failed",
        "mute": "no answer in 1 s",
        "bare": "picky cannot be installed: no such package",
    }
    for host, cause in causes.items():
        assert re.search(f"{host}: . of 2 boots are missing: .*{cause}", finished.stderr), finished.stderr
    assert "bootmatrix restore --limit new-key" in finished.stderr
    assert [boot.outcome for host in ("sound", "quick") for boot in project.journal(host)] == ["ok"] * 4
    assert (project.trees["bare"]["boots"], project.trees["bare"].is_claimed) == ([], False)


def test_a_role_that_fails_costs_only_its_own_samples(project):
    project.add("one")
    project.role("late", main=f"{MEASURE}- ansible.builtin.fail: {{msg: no tidying}}\n")
    project.role("idle", main="[]\n")
    project.role("built", "exec three", install="- bootmatrix.lab.program: {source: three.c}\n")
    source = '#include <stdio.h>\nint main(void) { puts("speed 3"); }\n'
    (project.folder / "roles/workload_built/files/three.c").write_text(source)
    project.experiment(configs=ONE_CONFIG, workloads=["late", "idle", "built"])
    project.run("run", "trial.yml", status=1)
    late, idle, built = project.journal("one")[0].workloads.values()
    assert (late.cause, late.samples) == ("no tidying", {})
    assert "did not call bootmatrix.lab.measure" in idle.cause
    assert (built.samples, built.tool_version.split()[0]) == ({"speed": [3]}, "three")


def test_a_script_that_cannot_be_read_costs_only_its_own_samples(project):
    project.add("one")
    (project.role("garbled") / "files/run.sh").write_bytes(b"\x7fELF\0\0\0\0\xff")
    project.experiment(configs=ONE_CONFIG, workloads=["garbled", "spin"])
    project.run("run", "trial.yml", status=1)
    garbled, spin = project.journal("one")[0].workloads.values()
    assert (garbled.outcome, "run.sh" in garbled.cause, spin.outcome) == ("failed", True, "ok")


def test_a_failed_workload_leads_to_what_it_printed(project):
    project.add("one")
    (project.role("mute") / "files/run.sh").write_text("echo no figure today\n")
    project.experiment(configs=ONE_CONFIG, workloads=["mute", "spin"])
    messages = project.run("run", "trial.yml", status=1).stderr
    ((name, file),) = re.findall(r"^What (\w+) printed when it failed: (.*)$", messages, re.M)
    assert (name, "no figure today" in Path(file).read_text()) == ("mute", True)


def test_the_cause_of_a_failed_loop_is_that_of_its_item(project):
    project.add("one")
    project.role("looped", main="- ansible.builtin.fail: {msg: 'no {{ item }}'}\n  loop: [disk]\n")
    project.experiment(configs=ONE_CONFIG, workloads=["looped"])
    messages = project.run("run", "trial.yml", status=1).stderr
    assert "one: no disk" in messages
    assert not re.search("WARNING|One or more items", messages)
    assert project.journal("one")[0].workloads["looped"].cause == "no disk"


def test_a_task_of_a_role_that_never_reached_the_host_fails_the_workload(project):
    project.add("one").when("prepare-the-disk", "drop")
    project.role("prepared", main=f"- ansible.builtin.raw: ': prepare-the-disk'\n{MEASURE}")
    project.experiment(configs=ONE_CONFIG, workloads=["prepared", "spin"], rounds=2)
    project.run("run", "trial.yml", status=1)
    first, second = (boot.workloads for boot in project.journal("one"))
    assert (first["prepared"].outcome, first["prepared"].samples) == ("failed", {})
    assert [first["spin"].outcome, second["prepared"].outcome] == ["ok", "ok"]
    assert project.trees["one"].is_home


def test_a_host_that_ansible_drops_is_no_bad_input(project):
    project.add("one").when("prepare-the-disk", "drop")
    project.add("two")
    task = "- ansible.builtin.raw: ': prepare-the-disk'\n  ignore_unreachable: false\n"
    project.role("strict", main=task + MEASURE)
    project.experiment(configs=ONE_CONFIG, workloads=["strict"])
    assert "one: 1 of 1 boots" in project.run("run", "trial.yml", status=1).stderr


def test_plain_ansible_playbook_honours_check_and_limit_and_fails_with_the_record(project):
    one, two = project.add("one"), project.add("two")
    project.experiment(configs=ONE_CONFIG | {"ignored": {"cmdline": "nosmt"}})
    command = [str(TESTS.parent / "matrix.yml"), "-e", "experiment=trial.yml", "--limit", "two"]
    assert "two: 2 boots" in project.run(*command, "--check", program=ANSIBLE_PLAYBOOK).stdout
    assert project.is_untouched()
    assert not (project.folder / "results").exists()
    assert "rejected" in project.run(*command, program=ANSIBLE_PLAYBOOK, status=2).stdout
    assert (one["scripts"], len(two.test_boots), two.is_home) == (0, 2, True)


def test_a_labs_own_strategy_and_task_timeout_change_nothing(project):
    project.environment |= {"ANSIBLE_STRATEGY": "free", "ANSIBLE_TASK_TIMEOUT": "1"}
    for name in ("one", "two", "three"):
        project.add(name)
    project.role("slow", "sleep 1; echo speed 5")
    project.experiment(configs=ONE_CONFIG, workloads=["slow"])
    project.run("run", "trial.yml")
    [sweep] = find_sweeps(project.folder / "results")
    assert [sweep.read_journal(name).boots[0].outcome for name in project.trees] == ["ok"] * 3


def test_progress_is_redrawn_in_place_on_a_terminal(project):
    project.add("one")
    project.environment |= {"COLUMNS": "40", "LINES": "24", "TERM": "xterm"}
    ours, theirs = pty.openpty()
    process = project.start("run", "trial.yml", stdout=theirs, stderr=theirs)
    os.close(theirs)
    screen = b""
    with contextlib.suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            screen += chunk
    assert process.wait() == 0, screen
    drawn = [part.partition("\r\n")[0] for part in screen.decode().split("\r\x1b[1A\x1b[J")[1:]]
    assert [line.partition(",")[0] for line in drawn] == [
        "one  boot 1/2",
        "one  boot 2/2",
        "one  going home",
        "one  home",
    ]
    assert max(map(len, drawn)) < 40


def test_awkward_names_paths_and_output_stay_text(tmp_path):
    text = """{{ 6 * 7 }} $HOME; 'a' "b" `false` {% if %}"""
    with contextlib.closing(Project(tmp_path, "it's a; $folder {{ x }} é")) as project:
        tree = project.add(
            "one", "debian", bootmatrix_work_directory=f"{tmp_path}/a $b; 'c'", bootmatrix_ignore="logged_in"
        )
        tree.answer("who", "{{6*7}}\x1b[2J tty1\n")
        project.role("echo", 'printf "%s\\n" "$option_label" "speed 5"', options="label: {type: str}")
        project.role("sulk", 'echo "$option_label"; exit 1', options="label: {type: str}")
        project.experiment(
            name="{{ 6 * 7 }}",
            configs={f"../{text}": {"cmdline": 'x={{6*7}} y="$HOME; halt"'}},
            workloads=[
                {"echo": {"label": f"{text}\nmore", "name": text}},
                {"sulk": {"label": text, "name": "sulk"}},
            ],
        )
        finished = project.run("run", "trial.yml", "--results", f"{text}\n", status=1)
    [sweep] = find_sweeps(project.folder / f"{text}\n" / "{{ 6 * 7 }}")
    [boot] = sweep.read_journal("one").boots
    assert (boot.config, boot.outcome) == (f"../{text}", "ok")
    assert ' x={{6*7}} "y=$HOME; halt" ' in tree.test_boots[0]
    assert f"{text}\nmore\n" in (sweep.path / boot.workloads[text].output).read_text()
    assert boot.workloads["sulk"].cause.endswith(text)
    assert "logged in: {{6*7}}\\x1b[2J on tty1" in finished.stderr
    assert "\x1b" not in finished.stdout + finished.stderr


def test_no_password_reaches_output_results_or_process_arguments(project):
    secret = "s3cret-of-the-lab"
    tree = project.add(
        "one",
        ansible_password=secret,
        ansible_become_password=secret,
        bootmatrix_command_environment={"KEY": secret},
        bootmatrix_console_command='echo "logged in with $KEY"',
        # A panic needs no reset, so this is never called.
        bootmatrix_power={
            "ipmi": {"address": "127.0.0.1", "port": 1, "username": "admin", "password": secret}
        },
    )
    tree.when(WORKLOAD, "pause")
    project.experiment(configs=ONE_CONFIG | {"bad": {"cmdline": "fault=panic"}})
    log = project.base / "log"
    with log.open("w") as output:
        process = project.start("run", "trial.yml", "-vvv", stdout=output, stderr=output)
    wait_for(lambda: tree.is_paused)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    assert secret not in str([each.cmdline() for each in family])
    working_files = [file.read_bytes() for file in (project.base / "cache").rglob("*.json")]
    tree.unpause()
    assert project.finish(process).status == 1
    assert "TASK [" in log.read_text()
    # Ansible merges equal includes only when they arrive together, so see that no two hosts' can be equal.
    assert "(item={'host': 'one', 'numbers': [1, 2]})" in log.read_text()
    assert "logged in with ********" in [boot.console for boot in project.journal("one")]
    kept = [file.read_bytes() for file in [log, *project.sweep.path.rglob("*")] if file.is_file()]
    assert working_files
    assert not any(secret.encode() in content for content in kept + working_files)


def test_a_failed_push_keeps_the_results(project):
    project.add("one")
    # Bound and not listening, so the port refuses and can be nobody else's.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        project.environment |= {
            "INFLUX_URL": url,
            "INFLUX_TOKEN": "t0ken",
            "INFLUX_ORG": "-",
            "INFLUX_BUCKET": "b",
        }
        finished = project.run("run", "trial.yml", status=1)
    assert "the push failed" in finished.stderr
    assert "t0ken" not in finished.stderr
    assert "spin" in finished.stdout
    assert project.sweep.report_file.exists()
    assert [boot.outcome for boot in project.journal("one")] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("main", "task", "times"),
    [(MEASURE, "run the scripts and record the boot", 2), (WITH_TASKS, "into the config and prove it", 4)],
    ids=["scripts", "tasks"],
)
def test_a_precision_ends_the_playbook_early_with_the_host_home(project, main, task, times):
    tree = project.add("one")
    project.role("steady", main=main)
    project.experiment(workloads=["steady"], rounds=2, precision="5%", budget="10h", control=False)
    assert project.run("plan", "trial.yml", "--format", "json").json["rounds"] == {
        "one": {"least": 2, "most": 30}
    }
    finished = project.run("run", "trial.yml", "-v")
    assert (finished.status, len(tree.test_boots), tree.is_home, tree.is_claimed) == (0, 4, True, False)
    assert finished.stderr.count(task) == times
