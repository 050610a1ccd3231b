"""How a sweep came about, and what it takes to repeat it."""

import json
import shlex
from dataclasses import dataclass
from datetime import UTC, date
from pathlib import Path

from bootmatrix.outputs import bisection_text
from bootmatrix.results.bisection import Answer, BisectionFolder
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
class Addition:
    """What one resume added, which the stored experiment file does not show."""

    day: date
    rounds: int
    configs: tuple[str, ...]
    has_retries: bool


@dataclass(frozen=True)
class Search:
    """The answer of the bisection that chose a sweep's boots."""

    verdict: list[str]
    chart: list[str]


@dataclass(frozen=True)
class Recipe:
    manifest: Manifest
    command: str
    experiment: str | None
    """The text of the experiment file. None if the sweep's folder has lost it."""
    tools: dict[Tool, list[str]]
    """Maps each tool to the hosts that ran it in that version and with those options."""
    additions: dict[Addition, list[str]]
    """Maps each to the hosts that got it, oldest first."""
    search: Search | None


def recipe(sweep: Sweep) -> Recipe:
    file = sweep.folder.experiment_file
    try:
        experiment = read_text(file)
    except InputError:
        experiment = None
    command = shlex.join(["bootmatrix", "run", _as_typed(file)])
    return Recipe(sweep.manifest, command, experiment, _tools(sweep), _additions(sweep), _search(sweep))


def _additions(sweep: Sweep) -> dict[Addition, list[str]]:
    found: dict[Addition, list[str]] = {}
    for host, plan in sweep.manifest.plan.hosts.items():
        for one in plan.extensions:
            day = one.started.astimezone(UTC).date()
            hosts = found.setdefault(Addition(day, one.rounds, tuple(one.configs), bool(one.retries)), [])
            hosts += [host] * (host not in hosts[-1:])
    return dict(sorted(found.items(), key=lambda item: item[0].day))


def _search(sweep: Sweep) -> Search | None:
    folder = BisectionFolder(sweep.folder.path)
    if not folder.exists:
        return None
    try:
        bisection, readings = folder.read(), folder.readings()
    except InputError as error:
        return Search([str(error)], [])
    answer = folder.answer() or Answer(verdict="undecided", cause="stopped", boots=len(sweep.boots))
    return Search(
        list(filter(None, bisection_text.verdict(bisection, readings, answer))),
        list(bisection_text.chart(bisection, readings, answer)),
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
