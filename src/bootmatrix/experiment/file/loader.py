"""Finds an experiment file and reads it, and reports all of its mistakes at once."""

import os
import re
from pathlib import Path
from typing import Any, cast, get_args

from bootmatrix.axes.config import Config
from bootmatrix.axes.runtime import GOVERNORS
from bootmatrix.experiment import attribution, model
from bootmatrix.experiment.file.configs import (
    read_combinations,
    read_configs,
    read_experiment_name,
    read_pattern,
)
from bootmatrix.experiment.file.nearby import SUFFIXES, yaml_files
from bootmatrix.experiment.file.variables import fill_in
from bootmatrix.experiment.file.workloads import read_indices, read_vm, read_workloads
from bootmatrix.experiment.model import DEFAULT_MAX_ROUNDS, MOST_ROUNDS, Limits
from bootmatrix.host.settings import Size
from bootmatrix.util import shipped
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Mapping, Node, Text, descend, is_empty
from bootmatrix.util.yamltext.parse import read_tree
from bootmatrix.workloads.catalog import Catalog

_LIMIT_KEYS = ("max_rounds", "budget", "precision")
KEYS = (*(key for key in model.Experiment.model_fields if key != "limits"), *_LIMIT_KEYS, "axes")


def find_experiment(name_or_path: str, start: Path) -> Path:
    """Takes a path relative to `start`, or a name in its `experiments/` or among the shipped ones."""
    # Unlike Path's methods, os.path's do not raise for an unknown user or an overlong name.
    given = start / os.path.expanduser(name_or_path)  # noqa: PTH111
    folders = (start / "experiments", shipped.EXPERIMENTS)
    is_name = os.sep not in name_or_path
    named = [folder / f"{name_or_path}{suffix}" for folder in folders for suffix in ("", *SUFFIXES)]
    for path in [given, *named] if is_name else [given]:
        if os.path.exists(path) and not os.path.isdir(path):  # noqa: PTH110, PTH112
            return path.absolute()
    if os.path.isdir(given):  # noqa: PTH112
        raise InputError(printable(f"{given} is a folder. Give an experiment's name or its YAML file."))
    known = [str(Path(name_or_path).with_name(file.name)) for file in yaml_files(given.parent)]
    if is_name:
        known = [*(file.stem for folder in folders for file in yaml_files(folder)), *known]
    remedy = suggest(name_or_path, dict.fromkeys(known)) if known else "Check the path."
    raise InputError(printable(f"no experiment {quoted(name_or_path)} in {start}. {remedy}"))


def load_experiment(path: Path, catalog: Catalog, supplied: dict[str, Any] | None = None) -> model.Experiment:
    problems = Problems(path)
    tree = read_tree(path, problems)
    if not isinstance(tree, Mapping):
        problems.stop(tree.line, "not an experiment. It needs the keys `configs:` and `workloads:`.")
    if "lab" in tree.entries and tree.entries.keys().isdisjoint(KEYS):
        problems.stop(tree.line, "this is an inventory. Give it with -i, after the experiment's name.")
    values.as_fields(tree, "the experiment", KEYS, problems)
    tree, variables = fill_in(tree, supplied or {}, problems)
    size = cast(Size | None, values.as_choice(descend(tree, "size"), "'size'", get_args(Size), problems))
    attribute = _read_attribute(descend(tree, "attribute"), problems)
    configs = _read_all_configs(tree, attribute, problems)
    workloads = read_workloads(descend(tree, "workloads"), catalog, size, problems)
    rounds = _read_bounded(tree, "rounds", 1, model.MOST_ROUNDS, problems) or model.DEFAULT_ROUNDS
    max_rounds = _read_bounded(tree, "max_rounds", 1, model.MOST_ROUNDS, problems)
    experiment = model.Experiment(
        name=read_experiment_name(descend(tree, "name"), path.stem, problems),
        description=(values.as_text(descend(tree, "description"), "'description'", problems) or "").strip(),
        hosts=read_pattern(descend(tree, "hosts"), "'hosts'", problems) or model.DEFAULT_HOSTS,
        baseline=_read_baseline(descend(tree, "baseline"), list(configs), problems),
        rounds=rounds,
        limits=read_limits(tree, rounds, max_rounds, problems),
        runs=_read_bounded(tree, "runs", 1, model.MOST_RUNS, problems) or model.DEFAULT_RUNS,
        size=size,
        seed=_read_bounded(tree, "seed", 0, model.LARGEST_SEED, problems),
        governor=values.as_choice(descend(tree, "governor"), "'governor'", GOVERNORS, problems) or "",
        turbo=values.as_boolean(descend(tree, "turbo"), "'turbo'", problems),
        control=values.as_boolean(descend(tree, "control"), "'control'", problems) is not False,
        attribute=attribute,
        explain=bool(values.as_boolean(descend(tree, "explain"), "'explain'", problems)),
        vm=read_vm(descend(tree, "vm"), problems),
        configs=configs,
        workloads=workloads.uses,
        indices=read_indices(descend(tree, "indices"), workloads, problems),
        variables=variables,
    )
    if attribute and experiment.baseline != attribution.BASELINE:
        problems.add(
            descend(tree, "baseline").line,
            f"with `attribute`, each share is measured against '{attribution.BASELINE}'. Remove `baseline`.",
        )
    with_vm = [name for name, config in configs.items() if config.vm.cmdline]
    if with_vm and workloads.all_named and all(use.where != "vm" for use in workloads.uses):
        problems.add(
            descend(tree, "configs", with_vm[0], "vm").line,
            f"config {quoted(with_vm[0])} sets `vm`, and no workload runs in one. Give some `where: vm`.",
        )
    problems.raise_if_any()
    return experiment


def _read_attribute(node: Node, problems: Problems) -> bool:
    """Returns True after a mistake too, since the lack of configs would be a second, misleading one."""
    return not is_empty(node) and values.as_boolean(node, "'attribute'", problems) is not False


def _read_bounded(tree: Node, key: str, lowest: int, highest: int, problems: Problems) -> int | None:
    node = descend(tree, key)
    number = values.as_integer(node, quoted(key), problems)
    if number is not None and not lowest <= number <= highest:
        problems.add(node.line, f"{quoted(key)} must be from {lowest} to {highest}, not {number}.")
    return number


def _read_all_configs(tree: Node, attribute: bool, problems: Problems) -> dict[str, Config]:
    listed, axes = descend(tree, "configs"), descend(tree, "axes")
    written = read_configs(listed, "'configs'", problems)
    configs = {name: each.config for name, each in written.items()}
    for name, config in read_combinations(axes, problems).items():
        if name in written:
            problems.add(written[name].line, f"the axes give a config named {quoted(name)} too. Rename one.")
        configs[name] = config
    if attribute:
        configs = attribution.with_fixed_configs(configs, listed.line, problems)
    elif all(is_empty(node) or node == Mapping(node.line) for node in (listed, axes)):
        problems.add(listed.line, "there are no configs. Add `configs:` with at least `default: {}`.")
    if len(configs) > model.MOST_CONFIGS:
        problems.add(listed.line, f"{len(configs)} configs are more than {model.MOST_CONFIGS}. Use fewer.")
    return configs


def _read_baseline(node: Node, configs: list[str], problems: Problems) -> str:
    # Looked up first, because a config may be called `null`.
    if isinstance(node, Text) and node.text in configs:
        return node.text
    name = values.as_text(node, "'baseline'", problems)
    if name and configs:
        problems.add(node.line, f"the baseline {quoted(name)} is not a config. {suggest(name, configs)}")
    return next(iter(configs), "")


_NUMBER = r"([0-9]{1,9}(?:[.,][0-9]{1,2})?|\.[0-9]{1,2})"
_UNITS = {"d(?:ays?)?": 86400, "h(?:ours?|rs?)?": 3600, "m(?:in(?:ute)?s?)?": 60, "s(?:ec(?:ond)?s?)?": 1}
_DURATION = re.compile(r"\s*".join(rf"(?:{_NUMBER}\s*{unit})?" for unit in _UNITS), re.IGNORECASE)
_PERCENTAGE = re.compile(rf"(?:±|\+/?-)?\s*{_NUMBER}\s*%")


def read_limits(tree: Node, rounds: int, max_rounds: int | None, problems: Problems) -> Limits | None:
    budget, precision, most = (descend(tree, key) for key in ("budget", "precision", "max_rounds"))
    if is_empty(budget) and is_empty(precision):
        if not is_empty(most) and not (budget.variable or precision.variable):
            problems.add(most.line, "'max_rounds' needs `precision` or `budget`. Without them, set `rounds`.")
        return None
    has_rounds = not is_empty(descend(tree, "rounds"))
    if max_rounds and max_rounds < rounds and has_rounds:
        problems.add(most.line, f"'max_rounds' is below 'rounds', which is {rounds}. Raise it.")
    usual = (
        max(DEFAULT_MAX_ROUNDS, rounds) if not is_empty(precision) else rounds if has_rounds else MOST_ROUNDS
    )
    return Limits(
        budget_seconds=_read_budget(budget, problems),
        precision=_read_precision(precision, problems),
        max_rounds=max_rounds or usual,
    )


def _read_budget(node: Node, problems: Problems) -> float | None:
    if (text := values.as_text(node, "'budget'", problems)) is None:
        return None
    match = _DURATION.fullmatch(text.strip())
    parts = zip(match.groups(), _UNITS.values(), strict=True) if match else ()
    seconds = sum(_number(count) * unit for count, unit in parts if count)
    if not seconds:
        problems.add(node.line, f"'budget' cannot be {quoted(text)}. Give a time such as 8h, 90min or 1h30m.")
    return seconds


def _read_precision(node: Node, problems: Problems) -> float | None:
    if (text := values.as_text(node, "'precision'", problems)) is None:
        return None
    match = _PERCENTAGE.fullmatch(text.strip())
    percent = _number(match[1]) if match else 0
    if not 0 < percent < 100:
        problems.add(
            node.line, f"'precision' cannot be {quoted(text)}. Give a percentage such as 1% or 0.5%."
        )
    return percent / 100


def _number(text: str) -> float:
    return float(text.replace(",", "."))
