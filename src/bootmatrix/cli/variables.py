"""The option --set, which gives an experiment's variables their values."""

from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest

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
