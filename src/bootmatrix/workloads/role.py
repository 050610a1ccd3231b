"""A workload role, as its `meta/` folder describes it."""

import copy
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from bootmatrix.host.settings import Size
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import Problems, in_plain_words
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext.nodes import Node, descend, from_plain, is_empty, to_plain
from bootmatrix.util.yamltext.parse import read_tree
from bootmatrix.workloads.description import KnownError, Metric, Reading, SizeDescription, WorkloadDescription
from bootmatrix.workloads.options import Option, read_declarations, read_prose, read_values
from bootmatrix.workloads.role_tasks import check_tasks

_UNDECLARED = (
    "the role declares no options. Declare them in meta/argument_specs.yml, "
    "under `argument_specs:`, `main:` and `options:`."
)
_MAPPING = "must be a mapping of `key: value` lines"
_IN_PLAIN_WORDS = {
    "dict_type": _MAPPING,
    "model_type": _MAPPING,
    "list_type": "must be a list. Put [ and ] around it",
    "float_parsing": "must be a number, with no unit",
    "bool_parsing": "must be true or false",
    "string_type": "must be text. Put it in quotes",
    "too_short": "is empty. Give it at least one entry",
}
"""The messages are keyed by the kind of pydantic's error."""


@dataclass(frozen=True)
class WorkloadRole:
    name: str
    """It has neither the collection nor the prefix `workload_`."""
    reference: str
    """This is what `include_role` takes."""
    path: Path
    description: WorkloadDescription
    options: dict[str, Option]
    summary: str = ""

    def options_for(self, size: Size, given: dict[str, Any], awaited: Collection[str] = ()) -> dict[str, Any]:
        """Given values beat the size's, which beat the defaults. An option with no value is left out."""
        problems = Problems(f"workload {quoted(self.name)}")
        typed = read_values(from_plain(given), self.options, "its options", problems)
        for name in self.missing_options(size, {*typed, *awaited}):
            problems.add(0, f"option {quoted(name)} is required at size {size}. Give it in the experiment.")
        problems.raise_if_any()
        return self.preset(size) | typed

    def missing_options(self, size: Size, given: Collection[str]) -> list[str]:
        present = {*self.preset(size), *given}
        needed = {other for name in present for other in self.description.requires.get(name, ())}
        needed |= {name for name, option in self.options.items() if option.required}
        return [name for name in self.options if name in needed - present]

    def require_tasks(self) -> None:
        for stem in ("install", "main"):
            if not any((self.path / "tasks").glob(f"{stem}*")):
                raise InputError(
                    f"{self.path} has no tasks/{stem}.yml. A workload role needs tasks/install.yml, "
                    "which may be empty, and tasks/main.yml."
                )

    def preset(self, size: Size) -> dict[str, Any]:
        defaults = {
            name: option.default for name, option in self.options.items() if option.default is not None
        }
        return copy.deepcopy(defaults | self.description.sizes[size].options)


def read_role(name: str, reference: str, path: Path) -> WorkloadRole:
    summary, options = _read_specs(_meta_file(path, "argument_specs"))
    file = _meta_file(path, "workload")
    problems = Problems(file)
    if not file.is_file():
        problems.stop(0, "missing. A workload role describes its sizes and metrics in this file.")
    tree = read_tree(file, problems)
    description = _read_description(tree, problems)
    _apply_minimums(options, description, tree, problems)
    _mark_metric_lists(options, description, tree, problems)
    link_options(options, description, tree, problems)
    if description.client and not (path / "files" / description.client).is_file():
        missing = f"there is no file {quoted(description.client)}. Put it in {path / 'files'}."
        problems.add(descend(tree, "client").line, missing)
    for size in get_args(Size):
        node = descend(tree, "sizes", size, "options")
        if not options and to_plain(node) and not is_empty(node):
            problems.stop(node.line, _UNDECLARED)
        description.sizes[size].options = read_values(node, options, f"the options of size {size}", problems)
    problems.raise_if_any()
    check_tasks(path)
    return WorkloadRole(name, reference, path, description, options, summary)


def _meta_file(role: Path, stem: str) -> Path:
    usual, other = (role / "meta" / f"{stem}{suffix}" for suffix in (".yml", ".yaml"))
    return other if other.is_file() and not usual.is_file() else usual


def _read_specs(file: Path) -> tuple[str, dict[str, Option]]:
    if not file.is_file():
        return "", {}
    problems = Problems(file)
    tree = read_tree(file, problems)
    options = read_declarations(tree, problems)
    for name in (name for name in options if not re.fullmatch(r"\w+", name, re.ASCII)):
        line = descend(tree, "argument_specs", "main", "options", name).line
        problems.add(
            line, f"{quoted(name)} cannot be a shell variable. Use only letters, digits and underscores."
        )
    problems.raise_if_any()
    return read_prose(descend(tree, "argument_specs", "main", "short_description")), options


def _read_description(tree: Node, problems: Problems) -> WorkloadDescription:
    try:
        return WorkloadDescription.model_validate(to_plain(tree) or {})
    except ValidationError as error:
        *earlier, last = (
            (descend(tree, *fault["loc"]).line, _explain(fault["type"], fault["loc"], fault["msg"]))
            for fault in error.errors()
        )
        for line, message in earlier:
            problems.add(line, message)
        problems.stop(*last)


def _explain(kind: str, location: tuple[int | str, ...], message: str) -> str:
    place = ".".join(map(str, location))
    if kind == "extra_forbidden":
        nested: dict[str, type[BaseModel]] = {
            "sizes": SizeDescription,
            "metrics": Metric,
            "errors": KnownError,
            "work": Reading,
        }
        model = nested.get(str(location[0]), WorkloadDescription)
        return f"unknown key {quoted(place)}. {suggest(str(location[-1]), model.model_fields)}"
    if kind == "missing":
        return f"the key {quoted(place)} is missing. Add it."
    if (kind, place) == ("too_short", "sizes"):
        return "'sizes' needs both `full` and `quick`. They may be alike."
    if kind in _IN_PLAIN_WORDS:
        return f"{quoted(place) if place else 'the file'} {_IN_PLAIN_WORDS[kind]}."
    message = in_plain_words(message)
    return f"{place}: {message}." if place else f"{message}."


def _apply_minimums(
    options: dict[str, Option], description: WorkloadDescription, tree: Node, problems: Problems
) -> None:
    numeric = [name for name, option in options.items() if option.type in ("int", "float")]
    for name, minimum in description.minimum.items():
        line = descend(tree, "minimum", name).line
        if name not in numeric:
            problems.add(line, f"{quoted(name)} is not a numeric option. {suggest(name, numeric)}")
            continue
        options[name] = replace(options[name], minimum=minimum)
        options[name].read(from_plain(options[name].default, line), problems)


def _mark_metric_lists(
    options: dict[str, Option], description: WorkloadDescription, tree: Node, problems: Problems
) -> None:
    lists = [name for name, option in options.items() if option.is_list]
    for metric_name, metric in description.metrics.items():
        name = metric.for_each
        if name in lists:
            default = options[name].default or None
            options[name] = replace(options[name], names_metrics=True, required=True, default=default)
        elif name is not None:
            line = descend(tree, "metrics", metric_name, "for_each").line
            problems.add(line, f"{quoted(name)} is not a list option. {suggest(name, lists)}")


def link_options(
    options: dict[str, Option], description: WorkloadDescription, tree: Node, problems: Problems
) -> None:
    """Checks each option that the description names, since a slip there would lose a metric in silence."""
    for name, others in description.requires.items():
        for each in (name, *others):
            _exists(each, options, descend(tree, "requires", name), problems)
    folder = description.windows_folder_option
    if folder is not None and _exists(folder, options, descend(tree, "windows_folder_option"), problems):
        options[folder] = replace(options[folder], is_windows_folder=True)
    for name, metric in description.metrics.items():
        node = descend(tree, "metrics", name)
        _link_fields(metric, options, node, problems)
        _link_conditions(metric, options, descend(node, "only_if"), problems)


def _link_fields(metric: Metric, options: dict[str, Option], node: Node, problems: Problems) -> None:
    for key in ("primary_with", "pattern_option", "unit_option", "better_option"):
        name, place = getattr(metric, key), descend(node, key)
        if name is None or not _exists(name, options, place, problems):
            continue
        option = options[name]
        if key != "primary_with" and (option.type != "str" or option.is_list):
            problems.add(place.line, f"{quoted(name)} is not a text option. Declare it with `type: str`.")
        elif key == "pattern_option":
            options[name] = replace(option, is_pattern=True)
        elif key == "better_option":
            options[name] = replace(option, choices=("higher", "lower"))
        options[name].read(from_plain(option.default, place.line), problems)


def _link_conditions(metric: Metric, options: dict[str, Option], node: Node, problems: Problems) -> None:
    for name, values in metric.only_if.items():
        place = descend(node, name)
        if not _exists(name, options, place, problems):
            continue
        choices = [str(choice) for choice in options[name].choices]
        for value in values:
            if value not in choices:
                remedy = suggest(value, choices) if choices else "Declare its `choices`."
                problems.add(place.line, f"{quoted(value)} is not a choice of {quoted(name)}. {remedy}")
        if options[name].is_list:
            options[name] = replace(options[name], names_metrics=True)


def _exists(name: str, options: dict[str, Option], node: Node, problems: Problems) -> bool:
    if name not in options:
        problems.add(node.line, f"{quoted(name)} is not an option. {suggest(name, options)}")
    return name in options
