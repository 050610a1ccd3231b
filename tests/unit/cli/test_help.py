"""Every command's --help has examples that the real command line accepts, and loads none of its work."""

import shlex
import subprocess
import sys

import pytest
import typer
from support.cli import bootmatrix, commands, parse

from bootmatrix.cli.app import app

LIGHT = {"cli", "util"}


@pytest.mark.parametrize("path", dict(commands(typer.main.get_command(app))), ids=" ".join)
def test_the_help_has_examples_of_its_command_that_parse(path):
    finished = bootmatrix(*path, "--help")
    lines = finished.stdout.partition("Examples:\n")[2].splitlines()
    examples = [words for line in lines if (words := shlex.split(line, comments=True))]
    assert examples
    assert max(map(len, lines)) <= 80
    for program, *words in examples:
        assert program == "bootmatrix"
        assert parse(words)[0][: len(path)] == path


@pytest.mark.parametrize("example", ["run", "run demo --resum", "status --format yaml", "fleet upp"])
def test_a_wrong_example_would_not_parse(example):
    with pytest.raises(Exception, match=r"Missing|No such|is not one of"):
        parse(example.split())


def run_and_list_imports(*arguments, **environment):
    """The output, the packages that were imported on top of Typer, and the parts of ours."""
    code = (
        "import atexit, sys, typer; before = set(sys.modules); sys.argv[0] = 'bootmatrix'\n"
        "atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr))\n"
        "from bootmatrix.cli.app import main; main()"
    )
    command = [sys.executable, "-c", code, *arguments]
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    modules = [name.split(".") for name in finished.stderr.split()]
    ours = {parts[1] for parts in modules if parts[0] == "bootmatrix" and parts[1:]}
    return finished.stdout, {parts[0] for parts in modules} - sys.stdlib_module_names, ours


def test_help_imports_only_the_command_line():
    output, packages, ours = run_and_list_imports("--help")
    assert "Examples:" in output
    assert packages <= {"bootmatrix", "typer"}
    assert ours <= LIGHT


def test_completing_an_experiment_loads_none():
    output, packages, ours = run_and_list_imports(
        _BOOTMATRIX_COMPLETE="complete_bash", COMP_WORDS="bootmatrix run de", COMP_CWORD="2"
    )
    assert output == "demo\n"
    assert packages.isdisjoint({"ansible", "ruamel", "polars", "numpy"})
    assert ours <= LIGHT | {"experiment"}
