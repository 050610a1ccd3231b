"""The places where `meta/workload.yml` names an option. A slip there would lose a metric in silence."""

from dataclasses import replace

from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext.nodes import Node, descend, from_plain
from bootmatrix.workloads.description import Metric, WorkloadDescription
from bootmatrix.workloads.options import Option


def link_options(
    options: dict[str, Option], description: WorkloadDescription, tree: Node, problems: Problems
) -> None:
    """Check each link, and tell the options what their values are used for."""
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
