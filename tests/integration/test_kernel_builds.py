"""Kernels from git on simulated hosts. Git and make are real, and the kernel's tree is a stand-in."""

import shlex
import signal

import psutil
import pytest
from support.pages import report_of, section, words
from support.perf import install_perf
from support.repositories import KERNELS_SPEED, kernel_repository
from support.tree_host import WORKLOAD
from support.tree_layouts import RELEASE
from support.tree_project import MEASURE, project, wait_for  # noqa: F401


@pytest.fixture
def lab(project):  # noqa: F811
    project.linux = kernel_repository(project.folder / "linux")
    (project.folder / "roles/workload_spin/files/run.sh").write_text(KERNELS_SPEED)
    project.tree = project.add("one")
    project.tree.write(
        {f"boot/config-{RELEASE}": 'CONFIG_MODULES=y\nCONFIG_SYSTEM_TRUSTED_KEYS="theirs.pem"\n'}
    )
    return project


def builds(lab):
    file = lab.base / "cache/builds"
    return file.read_text().splitlines() if file.exists() else []


def leftovers(tree):
    return [
        *tree.root.glob("lib/modules/*-bm*"),
        *tree.root.glob("boot/**/*-bm*"),
        *tree.root.glob("boot/**/kernel-*"),
    ]


def speeds(lab):
    return {boot.config: boot.workloads["spin"].samples["speed"][0] for boot in lab.journal("one")}


def test_each_kernel_is_built_once_proved_by_its_id_and_pinned_for_a_resume(lab):
    first = lab.linux.git("rev-parse", "HEAD")
    (lab.linux.path / "speed").write_text("120\n")
    (lab.folder / "fix.patch").write_text(lab.linux.git("diff").replace("\n", "\r\n"), encoding="utf-16")
    source = {"git": "linux", "ref": "main"}
    configs = {
        "plain": {"kernel": source},
        "off": {"kernel": source, "cmdline": "mitigations=off"},
        "fix": {"kernel": source | {"patches": "fix.patch", "options": {"CONFIG_FAST": "y"}}},
    }
    lab.experiment(configs=configs)
    before = lab.linux.snapshot()
    lab.run("run", "trial.yml")
    assert (speeds(lab), builds(lab)) == ({"plain": 100, "off": 200, "fix": 120}, ["100", "120"])
    assert (lab.linux.snapshot(), leftovers(lab.tree), lab.tree.is_home) == (before, [], True)
    kept = [file.read_text() for file in lab.base.glob("cache/kernels/built/*/config")]
    assert sorted(kept) == ["CONFIG_MODULES=y\n", "CONFIG_MODULES=y\nCONFIG_FAST=y\n"]

    lab.linux.commit("The branch moves on")
    lab.experiment(configs=configs, rounds=2)
    lab.tree.set(other_build_id=True)
    lab.run("run", "trial.yml", "--resume", status=1)
    boots = lab.journal("one")
    assert ({boot.requested.built_from.commit for boot in boots}, len(builds(lab))) == ({first}, 2)
    assert all("gcc" in boot.requested.built_from.compiler for boot in boots)
    assert [(boot.outcome, "build ID" in boot.cause) for boot in boots[3:]] == [("rejected", True)] * 3


@pytest.mark.parametrize(
    ("keys", "messages"),
    [
        (
            {"options": {"NEEDS_MORE": "y", "SELECTED": "n", "FSAT": "n"}},
            ["Kconfig made it CONFIG_NEEDS_MORE=n", "made it CONFIG_SELECTED=y", "no option CONFIG_FSAT"],
        ),
        ({"ref": "broken"}, ["error: expected ';'", "The whole log is"]),
        ({"build": "true"}, ["left no kernel"]),
    ],
)
def test_a_kernel_that_cannot_be_built_is_an_error_before_any_reboot(lab, keys, messages):
    lab.linux.git("tag", "broken", lab.linux.commit("Break it", speed="broken"))
    lab.linux.commit("Mend it", speed=100)
    lab.experiment(configs={"default": {}, "new": {"kernel": {"git": "linux"} | keys}})
    said = " ".join(lab.run("run", "trial.yml", status=1).stderr.split())
    assert [message for message in messages if message not in said] == []
    assert lab.tree["boots"] == []


def test_the_labs_own_command_builds_and_the_cache_keeps_to_its_size(lab):
    command = 'make && cp arch/x86/boot/bzImage "$BOOTMATRIX_OUTPUT/mine" && date >"$BOOTMATRIX_OUTPUT/notes"'
    kernels = {ref[:8]: {"git": "linux", "ref": ref, "build": command} for ref in lab.linux.history([70, 80])}
    lab.experiment(configs={f"at-{name}": {"kernel": kernel} for name, kernel in kernels.items()})
    lab.environment["BOOTMATRIX_KERNEL_CACHE_GIB"] = "0"
    lab.run("run", "trial.yml")
    assert sorted(speeds(lab).values()) == [70, 80]
    assert len(list(lab.base.glob("cache/kernels/built/*/vmlinuz"))) == 1


def test_a_host_that_is_measured_does_not_build(lab):
    lab.experiment(configs={"new": {"kernel": {"git": "linux"}}})
    said = lab.run("run", "trial.yml", "--", "-e", "bootmatrix_builder=one", status=1).stderr
    assert ("which a build would disturb" in said, builds(lab)) == (True, [])


def test_a_search_of_kernels_survives_a_broken_commit_and_a_kill(lab):
    commits = lab.linux.history([100, 100, 100, 100, "broken", 100, 80, 80, 80])
    lab.tree.when(WORKLOAD, "pause", after=5)
    running = lab.start("bisect", "trial.yml", "--git", "linux", "--good", commits[0], "--bad", "main")
    wait_for(lambda: lab.tree.is_paused or running.poll() is not None)
    assert running.poll() is None, running.communicate()
    assert lab.run("status", "--format", "json").json["bisections"][0]["state"] == "running"
    assert len(list(lab.tree.root.glob("lib/modules/*-bm*"))) <= 3
    for process in [running, *psutil.Process(running.pid).children(recursive=True)]:
        process.send_signal(signal.SIGKILL)
    running.communicate()
    lab.tree.unpause()

    [status] = lab.run("status", "--format", "json").json["bisections"]
    assert (status["state"], status["boots"]) == ("interrupted", 5)
    found = lab.run(*shlex.split(status["resume"])[1:], "--format", "json").json
    assert (found["verdict"], found["culprit"], found["ratio"]) == ("found", commits[6], pytest.approx(0.8))
    assert [one["commit"] for one in found["readings"] if "expected ';'" in one["cause"]] == [commits[4]]
    boots = lab.journal("one")
    assert (len(boots), {boot.outcome for boot in boots}) == (found["boots"], {"ok"})
    assert len(lab.tree.test_boots) == len(boots) + 1 == len(lab.tree["boots"]) - 2
    assert (leftovers(lab.tree), lab.tree.is_home, list(lab.base.glob("cache/builder/jobs/*"))) == (
        [],
        True,
        [],
    )
    compared = lab.run("compare", found["folder"], "--format", "json").json["comparisons"]
    assert {round(one["ratio"], 2) for one in compared if one["primary"]} == {0.8, 1}
    page = report_of(found["folder"])
    assert words(section(page, "answer")).startswith(f"The answer Found {commits[6]}")
    assert "Values along the history" in words(section(page, "answer"))
    assert "bootmatrix run" not in words(section(page, "repeat"))


def test_a_search_follows_the_cost_of_a_config(lab):
    commits = lab.linux.history(["100 200", "50 100", "50 150"])
    asked = (
        "--git",
        "linux",
        "--good",
        commits[0],
        "--bad",
        "main",
        "--cost-of",
        "off",
        "--confidence",
        "80",
    )
    found = lab.run("bisect", "trial.yml", *asked, "--format", "json").json
    assert (found["culprit"], found["ratio"]) == (commits[2], pytest.approx(1.5))
    assert found["boots"] == len(lab.journal("one")) == 2 * len(found["readings"])


def test_a_search_of_configs_takes_them_in_order_with_a_role_that_has_tasks(lab):
    lab.role(
        "tasks",
        main="- ansible.builtin.debug: {msg: '{{ sweep_boot.config }}'}\n" + MEASURE,
    )
    configs = {
        "first": {},
        "elsewhere": {"only": "nobody"},
        "third": {"cmdline": "pti=off"},
        "fourth": {"preset": "off"},
        "fifth": {"cmdline": "mitigations=off quiet"},
    }
    lab.experiment(configs=configs, workloads=["spin", "tasks"])
    assert "Name it with --workload" in lab.run("bisect", "trial.yml", status=2).stderr
    assert (
        "Did you mean 'speed'"
        in lab.run("bisect", "trial.yml", "--workload=spin", "--metric=sped", status=2).stderr
    )
    lab.add("two")
    assert "--limit" in lab.run("bisect", "trial.yml", "--workload", "tasks", status=2).stderr
    assert not list(lab.folder.glob("results/*/*"))
    install_perf(lab.tree)
    found = lab.run(
        "bisect", "trial.yml", "--workload=tasks", "--limit=one", "--explain", "--format=json"
    ).json
    [why] = found["explanations"]
    assert (why["baseline"], why["config"], why["events"]["syscalls"]["value"]) == ("third", "fourth", 7)
    confirming = [one for one in found["readings"] if one["purpose"] == "confirm"]
    assert len([boot for boot in lab.journal("one") if boot.workloads["tasks"].perf]) == len(confirming)
    assert (found["verdict"], found["culprit"], found["ratio"]) == ("found", "fourth", pytest.approx(2))
    assert (lab.tree.is_home, lab.trees["two"]["boots"]) == (True, [])


def test_another_host_builds(lab):
    """The stand-in for ssh hands its last argument to a shell, as a server does, with a cache of its own."""
    theirs, ssh = lab.base / "theirs", lab.base / "bin/ssh"
    ssh.parent.mkdir()
    ssh.write_text(
        f'#!/bin/sh\nfor last; do printf "%.20s " "$last"; done >{lab.base}/called\n'
        f'BOOTMATRIX_CACHE={theirs} exec sh -c "$last"\n'
    )
    ssh.chmod(0o755)
    lab.environment["PATH"] = f"{ssh.parent}:{lab.environment['PATH']}"
    lab.list("forge", "builders", ansible_host="127.0.0.1", ansible_port=2222, ansible_user="build")
    lab.experiment(configs={"new": {"kernel": {"git": "linux"}}})
    lab.run("run", "trial.yml", "--", "-e", "bootmatrix_builder=forge")
    assert (speeds(lab), builds(lab), (theirs / "builds").read_text()) == ({"new": 100}, [], "100\n")
    assert "-p 2222 -l build -- 127.0.0.1 " in (lab.base / "called").read_text()
