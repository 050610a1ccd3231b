"""After the sweep: its record, the push, the report and the search for steps, each added to the summary."""

from collections.abc import Mapping
from pathlib import Path

from bootmatrix.analysis.compare import compare
from bootmatrix.analysis.failures import NO_WORK
from bootmatrix.analysis.history.changes import find_changes
from bootmatrix.analysis.model import Geomean
from bootmatrix.cli.night.announced import Announced
from bootmatrix.cli.night.summary import Summary
from bootmatrix.outputs import phrases
from bootmatrix.outputs.changes_text import describe
from bootmatrix.outputs.influx.push import push_new
from bootmatrix.outputs.report.hosts import HostResults, split_by_host
from bootmatrix.outputs.report.page import write_report
from bootmatrix.outputs.vega import RENDERER
from bootmatrix.results.folder import SweepFolder, find_sweeps
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources, load_sweeps
from bootmatrix.results.sweep_reader import read_sweep


def count_boots(folder: SweepFolder, summary: Summary) -> None:
    [sweep] = read_sweep(folder).sweeps
    planned = sum(map(sweep.boots_due, sweep.hosts))
    planned -= sum(not boot.applies for boot in sweep.boots)
    good = sum(boot.outcome == "ok" for boot in sweep.boots)
    summary.tally = f"{good} of {planned} boots ok on {phrases.count(len(sweep.hosts), 'host')}"
    # First, since this is the one that somebody must act on before the day's work.
    if away := [name for name, host in sweep.hosts.items() if host.away]:
        summary.problems.insert(0, f"NOT HOME (see bootmatrix restore): {', '.join(away)}")
    summary.problems += sweep_gaps(folder)


def push(sweeps_folder: Path, environment: Mapping[str, str], summary: Summary) -> None:
    if environment.get("INFLUX_URL") and find_sweeps(sweeps_folder):
        summary.notes.append(push_new(sweeps_folder, environment))


def report(folder: SweepFolder, summary: Summary) -> None:
    dataset = load_sources([folder.path])
    analysis = compare(dataset)
    summary.results += [_host_line(results) for results in split_by_host(analysis) if results.overall]
    # The record's own gaps are among the problems already, but it takes a result of zero for a success.
    summary.problems += [f"{one.host}: {one}" for one in analysis.failures if one.cause == NO_WORK]
    write_report(dataset, analysis, folder.report_file)
    summary.notes.append(f"Report: {folder.report_file}")
    summary.notes += [f"warning: {warning}" for warning in RENDERER.warnings]


def look_for_steps(sweeps_folder: Path, summary: Summary) -> Announced | None:
    """Returns the record to write once the summary has been delivered."""
    if not find_sweeps(sweeps_folder):
        return None
    announced = Announced.read(sweeps_folder)
    sweeps = load_sweeps([sweeps_folder])
    summary.problems += [note for each in sweeps for sweep in each.sweeps for note in sweep.unreadable]
    news = announced.take_in(find_changes(sweeps), [sweep.time for sweep in sweeps if sweep.time])
    # The chat message has room for only a few.
    news.sort(
        key=lambda change: (change.ratio > 1, not change.primary, min(change.ratio, 1 / (change.ratio or 1)))
    )
    summary.steps += map(describe, news)
    return announced


def _host_line(results: HostResults) -> str:
    means = ", ".join(_mean(one, one.config in results.host.no_effect) for one in results.overall)
    return f"{results.host.name}{' (guest)' * results.host.simulated}, against {results.baseline}: {means}"


def _mean(mean: Geomean, has_no_effect: bool) -> str:
    remarks = [phrases.interval(mean), mean.reason, "no effect on this host" * has_no_effect]
    remarks += ["see the report's warnings"] if mean.warnings else []
    detail = "; ".join(filter(None, remarks))
    return " ".join([mean.config, *phrases.result(mean), *([f"({detail})"] if detail else [])])
