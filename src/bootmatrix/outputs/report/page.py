"""The report as a whole: its charts, faults and recipes gathered and put through the templates."""

import base64
import hashlib
import json
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bootmatrix.analysis.model import Analysis
from bootmatrix.experiment.plan import HostPlan
from bootmatrix.outputs import cost_phrases, phrases
from bootmatrix.outputs.report import palette
from bootmatrix.outputs.report.answer import answer
from bootmatrix.outputs.report.charts.drawing import Chart, printable
from bootmatrix.outputs.report.charts.forest import across_machines, interval_plots
from bootmatrix.outputs.report.charts.heatmap import heat_map, legend
from bootmatrix.outputs.report.charts.stacks import stacked_bars
from bootmatrix.outputs.report.flames import explained
from bootmatrix.outputs.report.hosts import HostResults, representatives, split_by_host
from bootmatrix.outputs.report.states import StateTable, state_table
from bootmatrix.outputs.sections import how_to_add_rounds
from bootmatrix.results.dataset import Dataset, Sweep
from bootmatrix.results.records import BootRecord, HostRecord, Manifest
from bootmatrix.util.errors import InputError
from bootmatrix.util.textfile import read_text

MOST_HOSTS_AT_ONCE = 3
"""With more hosts than this, the page shows one host's details at a time."""
MOST_HOSTS_DRAWN = 12
"""This many hosts get charts, unless others are asked for. Each costs about half a second."""


@dataclass(frozen=True)
class HostPart:
    number: int
    results: HostResults
    answer: list[Markup]
    is_drawn: bool
    heat_map: Chart | None
    intervals: Chart | None
    other_intervals: Chart | None
    state: StateTable | None


def write_report(
    dataset: Dataset, analysis: Analysis, file: Path, drawn_hosts: Collection[str] | None = None
) -> None:
    page = render_report(dataset, analysis, drawn_hosts)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(page, encoding="utf-8")


def render_report(dataset: Dataset, analysis: Analysis, drawn_hosts: Collection[str] | None = None) -> str:
    """Every host has its answer, figures and state. Only `drawn_hosts` have charts of their own."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"phrases": phrases, "cost_phrases": cost_phrases, "palette": palette, "UTC": UTC}
    script = "\n".join(templates.get_template(name).render() for name in ("report.js", "flame.js"))
    by_host = split_by_host(analysis)
    if drawn_hosts is None:
        drawn_hosts = representatives([one.host for one in by_host if one.comparisons], MOST_HOSTS_DRAWN)
    hosts = [
        _host_part(dataset, number, results, results.host.name in drawn_hosts)
        for number, results in enumerate(by_host)
    ]
    page = templates.get_template("page.html").render(
        dataset=dataset,
        analysis=analysis,
        hosts=hosts,
        one_host_at_a_time=len(hosts) > MOST_HOSTS_AT_ONCE,
        legend=legend(),
        how_to_add_rounds=how_to_add_rounds(analysis).replace("`", ""),
        warnings=merged(analysis.warnings, [host.name for host in analysis.hosts]),
        machines=across_machines(analysis),
        explanations=explained(dataset, analysis, drawn_hosts),
        stacks=stacked_bars(analysis.splits),
        workloads=dataset.samples["workload"].n_unique(),
        planned_boots=sum(one.boots_due(host) for one in dataset.sweeps for host in one.manifest.plan.hosts),
        ok_boots=sum(boot.outcome == "ok" for sweep in dataset.sweeps for boot in sweep.boots),
        faults=[fault for sweep in dataset.sweeps for fault in faults(sweep)],
        recipes=[recipe(sweep) for sweep in dataset.sweeps],
        release=version("bootmatrix"),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return printable(page)


def _host_part(dataset: Dataset, number: int, results: HostResults, is_drawn: bool) -> HostPart:
    name = results.host.name
    boots = [boot for sweep in dataset.sweeps for boot in sweep.boots if boot.host == name]
    plans = [plan for sweep in dataset.sweeps if (plan := sweep.manifest.plan.hosts.get(name))]
    tried = {boot.config for boot in boots} | {boot.config for plan in plans for boot in plan.boots}
    return HostPart(
        number,
        results,
        answer(results, [config for config in dataset.configs if config in tried]),
        is_drawn,
        heat_map(results) if is_drawn else None,
        interval_plots(results, primary=True) if is_drawn else None,
        interval_plots(results, primary=False) if is_drawn else None,
        state_table(boots, dataset.configs, results.baseline),
    )


_MERGE_FROM = 3


def merged(warnings: Sequence[str], hosts: Sequence[str]) -> list[str]:
    hosts_by_text: dict[str, list[str]] = {}
    known = set(hosts)
    split = [warning.partition(": ") for warning in warnings]
    for host, _, text in split:
        if host in known:
            hosts_by_text.setdefault(text, []).append(host)
    lines = []
    for warning, (host, _, text) in zip(warnings, split, strict=True):
        sharing = hosts_by_text[text] if host in known else []
        lines.append(f"{', '.join(sharing)}: {text}" if len(sharing) >= _MERGE_FROM else warning)
    return list(dict.fromkeys(lines))


@dataclass(frozen=True)
class Fault:
    sweep: str
    host: str
    outcome: str
    cause: str
    config: str = ""
    rounds: str = ""
    workload: str = ""
    """The workload is empty if the whole boot is meant."""
    output: str = ""


def faults(sweep: Sweep) -> list[Fault]:
    found: list[Fault] = []
    for host, plan in sweep.manifest.plan.hosts.items():
        boots = [boot for boot in sweep.boots if boot.host == host]
        for boot in boots:
            found += _of_boot(sweep.manifest.sweep, plan, sweep.hosts[host], boot)
        found += _of_host(sweep.manifest.sweep, plan, sweep.hosts[host], {boot.number for boot in boots})
    return found


def _of_boot(sweep: str, plan: HostPlan, host: HostRecord, boot: BootRecord) -> Iterator[Fault]:
    which = (boot.config, str(boot.round))
    if boot.outcome != "ok":
        yield Fault(sweep, boot.host, boot.outcome, boot.cause, *which)
        return
    for planned in (each for each in plan.workloads if host.was_due(each.name, boot)):
        record = boot.workloads.get(planned.name)
        if record is None:
            yield Fault(sweep, boot.host, "missing", "the boot has no record of it", *which, planned.name)
        elif record.outcome != "ok":
            yield Fault(sweep, boot.host, record.outcome, record.cause, *which, planned.name, record.output)


def _of_host(sweep: str, plan: HostPlan, record: HostRecord, recorded: set[int]) -> Iterator[Fault]:
    missing: dict[str, list[str]] = {}
    for number, planned in enumerate(plan.boots, start=1):
        if number not in recorded and number not in record.dropped:
            missing.setdefault(planned.config, []).append(str(planned.round))
    cause = record.problem or "the sweep is still running, or was interrupted"
    for config, rounds in missing.items():
        yield Fault(sweep, record.host, "missing", cause, config, ", ".join(rounds))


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
