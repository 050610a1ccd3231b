"""Finds a config by its name alone."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from bootmatrix.axes.config import Config
from bootmatrix.experiment.attribution import SHARES
from bootmatrix.experiment.file.loader import find_experiment, load_experiment
from bootmatrix.host.settings import VARIABLE_PREFIX
from bootmatrix.util import shipped
from bootmatrix.util.errors import InputError
from bootmatrix.util.spelling import suggest
from bootmatrix.workloads.catalog import default_catalog

Supply = Callable[[Collection[str]], dict[str, Any]]
"""It gives the values of those variables that the lab has set."""


def find_config(name: str, experiment: str, start: Path, supply: Supply = lambda _: {}) -> Config:
    """With no experiment, it searches the user's and then the shipped ones, which must agree on it."""
    if experiment:
        places = [[find_experiment(experiment, start)]]
    else:
        places = [sorted(folder.glob("*.y*ml")) for folder in (start / "experiments", shipped.EXPERIMENTS)]
    known: dict[str, Config] = {}
    for files in places:
        by_file = {file: _configs_of(file, is_named=bool(experiment)) for file in files}
        found = {file: configs[name] for file, configs in by_file.items() if name in configs}
        if len({config.model_dump_json() for config in found.values()}) > 1:
            names = ", ".join(file.stem for file in found)
            raise InputError(f"the config '{name}' differs between {names}. Choose one with --experiment.")
        if found:
            return _filled_in(name, *next(iter(found.items())), supply)
        for configs in by_file.values():
            known |= configs
    raise InputError(f"there is no config '{name}'. {suggest(name, known)} --experiment names another file.")


def _filled_in(name: str, file: Path, config: Config, supply: Supply) -> Config:
    catalog = default_catalog(file)
    declared = load_experiment(file, catalog).variables
    used = [key for key, variable in declared.items() if variable.is_used_by(name)]
    if not used:
        return config
    experiment = load_experiment(file, catalog, supply(used))
    if missing := [key for key in used if experiment.variables[key].is_missing]:
        raise InputError(
            f"the config '{name}' needs {', '.join(VARIABLE_PREFIX + key for key in missing)}. "
            "Set that in the inventory, or with -- -e."
        )
    return experiment.configs.get(name, config)


def _configs_of(file: Path, *, is_named: bool) -> dict[str, Config]:
    try:
        experiment = load_experiment(file, default_catalog(file))
    except InputError as error:
        if is_named:
            raise
        remedy = (
            "Each experiment is searched for the config. Correct this one, or name one with --experiment."
        )
        raise InputError(f"{error}\n{remedy}") from error
    possible = {name: Config(share=share) for name, share in SHARES.items() if experiment.attribute}
    # Unless the file is named, the `off` that it generates must not be a rival of one that was written.
    return {
        name: config for name, config in experiment.configs.items() if is_named or not config.share
    } | possible
