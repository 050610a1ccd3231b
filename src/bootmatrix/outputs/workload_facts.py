"""A workload's options and metrics in words, for `bootmatrix workloads` and the reference alike."""

import json
import shutil
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

from bootmatrix.util.quoting import printable
from bootmatrix.workloads.description import Metric
from bootmatrix.workloads.options import Option
from bootmatrix.workloads.role import WorkloadRole

Code = Callable[[str], str]
"""A function that marks a word which people type."""


def type_of(option: Option) -> str:
    return f"list of {option.type}" if option.is_list else option.type


def spelt(value: Any, code: Code) -> str:
    if isinstance(value, list):
        return ", ".join(spelt(item, code) for item in value)
    if value is None:
        return ""
    if isinstance(value, float):
        return code(f"{value:.15g}")
    return code(value if isinstance(value, str) else json.dumps(value))


def about_option(role: WorkloadRole, option: Option, code: Code) -> str:
    sentences = [option.description]
    if option.required and option.default is None:
        sentences.append("Required.")
    if option.choices:
        sentences.append(f"Choices: {spelt(list(option.choices), code)}.")
    if option.minimum is not None:
        sentences.append(f"At least {option.minimum:.15g}.")
    if others := role.description.requires.get(option.name):
        sentences.append(f"Needs {spelt(others, code)}.")
    return " ".join(filter(None, sentences))


def metric_label(name: str, metric: Metric, code: Code) -> str:
    return f"each of {code(metric.for_each)}" if metric.for_each else code(name)


def unit_of(metric: Metric, code: Code) -> str:
    return f"from {code(metric.unit_option)}" if metric.unit_option else metric.unit


def better_of(metric: Metric, code: Code) -> str:
    return f"from {code(metric.better_option)}" if metric.better_option else metric.better


def about_metric(role: WorkloadRole, metric: Metric, code: Code) -> str:
    sentences = [metric.description]
    if metric.pattern_option:
        sentences.append(f"Only with {code(metric.pattern_option)}.")
    for name, values in metric.only_if.items():
        option = role.options[name]
        others = [choice for choice in option.choices if str(choice) not in values]
        if not option.is_list and 0 < len(others) < len(values):
            sentences.append(f"Not with {code(name)} {spelt(others, code)}.")
        else:
            sentences.append(f"Only with {code(name)} {spelt(values, code)}.")
    if metric.primary:
        sentences.append("The first is primary." if metric.for_each else "Primary.")
    if metric.primary_with:
        sentences.append(f"Primary with {code(metric.primary_with)}.")
    return " ".join(filter(None, sentences))


_WIDEST, _NARROWEST = 110, 60
_METRIC_KEYS = {
    *("unit", "better", "description", "primary", "primary_with", "for_each", "only_if"),
    *("pattern_option", "unit_option", "better_option"),
}


def as_json(roles: Mapping[str, WorkloadRole]) -> str:
    return json.dumps({"workloads": {name: _role_data(role) for name, role in roles.items()}}, indent=2)


def _role_data(role: WorkloadRole) -> dict[str, Any]:
    description = role.description
    return {
        "summary": role.summary,
        "role": role.reference,
        "systems": description.systems,
        "sizes": {name: size.model_dump() for name, size in description.sizes.items()},
        "options": {name: _option_data(role, option) for name, option in role.options.items()},
        "metrics": {
            name: each.model_dump(include=_METRIC_KEYS) for name, each in description.metrics.items()
        },
    }


def _option_data(role: WorkloadRole, option: Option) -> dict[str, Any]:
    return {
        "type": "list" if option.is_list else option.type,
        "elements": option.type if option.is_list else None,
        "description": option.description,
        "default": option.default,
        "required": option.required and option.default is None,
        "choices": option.choices,
        "minimum": option.minimum,
        "requires": role.description.requires.get(option.name, []),
    }


def as_text(roles: Mapping[str, WorkloadRole]) -> str:
    return "\n\n".join("\n".join(_role_lines(name, role)) for name, role in roles.items())


def _role_lines(name: str, role: WorkloadRole) -> list[str]:
    options = [(option.name, _option_text(role, option)) for option in role.options.values()]
    metrics = [
        (
            metric_label(key, metric, str),
            f"({unit_of(metric, str)}; better: {better_of(metric, str)}) " + about_metric(role, metric, str),
        )
        for key, metric in role.description.metrics.items()
    ]
    lines = [printable(f"{name}: {role.summary}" if role.summary else name)]
    if not role.reference.startswith("bootmatrix.lab."):
        lines.append(printable(f"  From {role.path}"))
    if role.description.systems != ["linux"]:
        lines.append(f"  On {' and '.join(system.capitalize() for system in role.description.systems)}")
    column = max(len(label) for label, _ in (*options, *metrics))
    for heading, rows in (("Options", options), ("Metrics", metrics)):
        if rows:
            lines += [f"  {heading}", *(_row(label, text, column) for label, text in rows)]
    return lines


def _option_text(role: WorkloadRole, option: Option) -> str:
    values = {"default": option.default, "quick": role.description.sizes["quick"].options.get(option.name)}
    values["full"] = role.description.sizes["full"].options.get(option.name)
    parts = [f"{size}: {spelt(value, str)}" for size, value in values.items() if value is not None]
    return f"({'; '.join([type_of(option), *parts])}) {about_option(role, option, str)}"


def _row(label: str, text: str, column: int) -> str:
    start = f"    {printable(label):{column}}  "
    width = min(_WIDEST, max(_NARROWEST, shutil.get_terminal_size((_WIDEST, 0)).columns))
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_on_hyphens=False,
        break_long_words=False,
    )
