"""What it takes to repeat a sweep."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.results.dataset import Sweep
from bootmatrix.results.records import Manifest
from bootmatrix.util.errors import InputError
from bootmatrix.util.textfile import read_text


@dataclass(frozen=True)
class Tool:
    workload: str
    version: str
    options: str


@dataclass(frozen=True)
class Recipe:
    manifest: Manifest
    command: str
    experiment: str | None
    """The text of the experiment file. None if the sweep's folder has lost it."""
    tools: dict[Tool, list[str]]
    """Maps each tool to the hosts that ran it in that version and with those options."""


def recipe(sweep: Sweep) -> Recipe:
    file = sweep.folder.experiment_file
    try:
        experiment = read_text(file)
    except InputError:
        experiment = None
    return Recipe(
        sweep.manifest, shlex.join(["bootmatrix", "run", _as_typed(file)]), experiment, _tools(sweep)
    )


def _as_typed(file: Path) -> str:
    """Returns the path as the user would type it, which is relative where that is possible."""
    here = Path.cwd()
    path = str(file.relative_to(here) if file.is_relative_to(here) else file)
    return f"./{path}" if path.startswith("-") else path


def _tools(sweep: Sweep) -> dict[Tool, list[str]]:
    tools: dict[Tool, list[str]] = {}
    for host, plan in sweep.manifest.plan.hosts.items():
        for workload in plan.workloads:
            options = ", ".join(
                f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in workload.options.items()
            )
            tool = Tool(workload.name, sweep.hosts[host].tool_versions.get(workload.name, ""), options)
            tools.setdefault(tool, []).append(host)
    return tools
