"""A kernel from git in an experiment, and in a history."""

import shlex
from itertools import pairwise

import pytest
from support.cli import bootmatrix, parse
from support.histories import speeds, write_history
from support.repositories import kernel_repository

from bootmatrix.axes.interface import BuiltFrom


@pytest.fixture
def check(tmp_path):
    linux = kernel_repository(tmp_path / "linux")
    (linux.path / "speed").write_text("120\n")
    (tmp_path / "fix.patch").write_text(linux.git("diff"))

    def run(kernel):
        (tmp_path / "trial.yml").write_text(f"configs:\n  new:\n    kernel: {kernel}\nworkloads: [syscall]\n")
        return bootmatrix("check", tmp_path / "trial.yml", "--format", "json")

    return run


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("{git: linux, ref: v9}", "has no commit 'v9'"),
        ("{git: linux, ref: --all}", "has no commit '--all'"),
        ("{git: linux, patches: [fix.patch, fix.patch]}", "fix.patch does not apply"),
        ("{git: linux, patches: [lost.patch]}", "lost.patch"),
        ("{git: linux, config: fix.patch}", "sets no CONFIG_ option"),
        ("{git: linux, options: {FAST: y, CONFIG_FAST: n}}", "is repeated"),
        ("{ref: main}", "Give `git` and no `file`"),
        ("{git: 'https://lab:hunter2@git.invalid/linux'}", "must hold no login"),
    ],
)
def test_check_names_the_mistake(check, kernel, message):
    checked = check(kernel)
    assert (checked.status, message in checked.stderr, "hunter2" in checked.stderr) == (2, True, False)


def test_check_asks_no_server_and_reads_options_as_they_are_typed(check):
    checked = check(
        "{git: 'https://git.invalid/linux', options: {CONFIG_A: no, B: Y, C: 0x10, D: two words}}"
    )
    assert '"options": {"A": "n", "B": "y", "C": "0x10", "D": "\\"two words\\""}' in " ".join(
        checked.stdout.split()
    ).replace("{ ", "{").replace(" }", "}")


def test_a_step_between_two_commits_comes_with_its_search(tmp_path):
    history = write_history(tmp_path, 14, lambda night: {"configs": speeds(off=0.8 if night >= 7 else 1)})
    for night, sweep in enumerate(history):
        boots = sweep.read_journal("skylake").boots
        sweep.journal_file("skylake").unlink()
        for boot in boots:
            boot.requested.built_from = BuiltFrom(
                git="/src/my linux", commit=f"{night:x}" * 40, compiler="gcc"
            )
            sweep.append_boot(boot)
    [line] = [
        each for each in bootmatrix("changes", tmp_path).stdout.splitlines() if "Find the commit" in each
    ]
    assert parse(shlex.split(line.partition("bootmatrix ")[2]))[0] == ("bisect",)
    for change in bootmatrix("changes", tmp_path, "--format", "json").json["changes"]:
        words = shlex.split(change["bisect"])
        given = dict(pairwise(words))
        assert (given["--git"], given["--good"], given["--bad"]) == ("/src/my linux", "6" * 12, "7" * 12)
        assert given["--cost-of" if change["kind"] == "cost" else "--config"] == "off"
