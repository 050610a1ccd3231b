"""The report as a whole: its parts gathered and put through the templates."""

import base64
import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bootmatrix.analysis.model import Analysis
from bootmatrix.outputs import cost_phrases, phrases
from bootmatrix.outputs.report import palette
from bootmatrix.outputs.report.answer import answer
from bootmatrix.outputs.report.charts.drawing import Chart
from bootmatrix.outputs.report.charts.heatmap import heat_map, legend
from bootmatrix.outputs.report.charts.intervals import interval_plots
from bootmatrix.outputs.report.charts.machines import across_machines
from bootmatrix.outputs.report.charts.stacks import stacked_bars
from bootmatrix.outputs.report.faults import faults
from bootmatrix.outputs.report.hosts import HostResults, representatives, split_by_host
from bootmatrix.outputs.report.recipe import recipe
from bootmatrix.outputs.report.states import StateTable, state_table
from bootmatrix.outputs.report.text import printable
from bootmatrix.outputs.report.warnings import merged
from bootmatrix.results.dataset import Dataset

MOST_HOSTS_AT_ONCE = 3
"""With more, the page shows one host's details at a time."""
MOST_HOSTS_DRAWN = 12
"""Unless others are asked for. Each costs the controller about half a second."""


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
    script = templates.get_template("report.js").render()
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
        warnings=merged(analysis.warnings, [host.name for host in analysis.hosts]),
        machines=across_machines(analysis),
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
