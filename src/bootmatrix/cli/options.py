"""The options and arguments that several commands share, and their completion in the shell."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


OutputFormat = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print it.")]


_OTHER_SOURCES = (
    "a sample table, a composite.xml, or a config's results as a file or a folder, "
    "from CrystalDiskMark, DiskSpd, Go, pyperf, Google Benchmark or hyperfine."
)

NewestSources = Annotated[
    list[Path],
    typer.Argument(
        metavar="SOURCE...", help=f"A sweep's folder, a folder of sweeps (for the newest), {_OTHER_SOURCES}"
    ),
]
Sources = Annotated[
    list[Path],
    typer.Argument(metavar="SOURCE...", help=f"A sweep's folder, a folder of sweeps, {_OTHER_SOURCES}"),
]
Results = Annotated[str, typer.Option(metavar="DIR", help="Where sweeps are stored.")]


def _enter(directory: str) -> str:
    try:
        os.chdir(Path(directory).expanduser())
    except OSError as error:
        raise InputError(f"--directory {quoted(directory)}: {error.strerror}. Give a folder.") from error
    return directory


Directory = Annotated[
    str,
    typer.Option(
        metavar="DIR", callback=_enter, show_default=False, help="Work as if started in this folder."
    ),
]
Baseline = Annotated[
    str | None, typer.Option(metavar="NAME", help="The config to compare with. Default: the source's own.")
]


def complete_experiment(incomplete: str) -> list[str]:
    from bootmatrix.experiment.file.nearby import nearby_experiments

    # The shells' scripts would split or expand any other name. It can still be completed as a path.
    plain = (word for word in nearby_experiments(Path()) if all(c.isalnum() or c in "._+-" for c in word))
    return [word for word in plain if word.startswith(incomplete)]


def complete_guest(incomplete: str) -> list[str]:
    from bootmatrix.virtual.guests import GUESTS

    return [name for name in GUESTS if name.startswith(incomplete)]


Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A value for one of the experiment's variables."),
]


def read_values(settings: list[str] | None, experiment: str) -> dict[str, str]:
    if not settings:
        return {}
    from bootmatrix.experiment.file.loader import find_experiment, load_experiment
    from bootmatrix.workloads.catalog import default_catalog

    file = find_experiment(experiment, Path.cwd())
    declared = load_experiment(file, default_catalog(file)).variables
    values = {}
    for name, equals, value in (setting.partition("=") for setting in settings):
        if not equals:
            raise InputError(f"--set {quoted(name)} has no value. Write --set NAME=VALUE.")
        if name not in declared:
            remedy = suggest(name, declared) if declared else "It declares none."
            raise InputError(f"{file.name} has no variable {quoted(name)}. {remedy}")
        values[name] = value
    return values


def as_ansible_variables(settings: list[str] | None, experiment: str) -> dict[str, str]:
    from bootmatrix.host.settings import VARIABLE_PREFIX

    return {VARIABLE_PREFIX + name: value for name, value in read_values(settings, experiment).items()}
