"""Workloads as `bootmatrix workloads` shows them."""

import json
import shutil
import textwrap
from collections.abc import Mapping
from typing import Any

from bootmatrix.outputs import workload_facts as facts
from bootmatrix.util.quoting import printable
from bootmatrix.workloads.options import Option
from bootmatrix.workloads.role import WorkloadRole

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
            facts.metric_label(key, metric, str),
            f"({facts.unit_of(metric, str)}; better: {facts.better_of(metric, str)}) "
            + facts.about_metric(role, metric, str),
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
    parts = [f"{size}: {facts.spelt(value, str)}" for size, value in values.items() if value is not None]
    return f"({'; '.join([facts.type_of(option), *parts])}) {facts.about_option(role, option, str)}"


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
