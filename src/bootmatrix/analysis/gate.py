"""The results that should fail a CI job, and what such a job cannot judge."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from bootmatrix.analysis.hidden_costs import IS_HIDDEN_COST, is_hidden_cost
from bootmatrix.analysis.model import AFFECTED, CONTROL, Analysis, Comparison, Geomean
from bootmatrix.analysis.notices import listed
from bootmatrix.analysis.selection import Selection
from bootmatrix.results.dataset import Dataset

_Subject = tuple[str, str]
"""A workload and one of its metrics. The primary metric has no name here, as it stands for its workload."""


class _Readings(NamedTuple):
    is_ever_positive: bool = False
    is_always_positive: bool = False
    is_better_lower: bool = False


def losses(analysis: Analysis, tolerated: float) -> list[Comparison | Geomean]:
    """Returns the results that lost more than this fraction of their speed, whatever their verdict."""
    judged: list[Comparison | Geomean] = [
        *(one for one in analysis.comparisons if one.workload != CONTROL and _is_speed(one)),
        *(one for one in analysis.geomeans if one.index != AFFECTED),
    ]
    return [one for one in judged if one.ratio < 1 - tolerated]


def missing_results(dataset: Dataset, analysis: Analysis, selection: Selection) -> Iterator[str]:
    """Yields a line for each config that lacks a comparison which was due, unless a failure explains it."""
    yield from (note for sweep in dataset.sweeps for note in sweep.unreadable)
    yield from (problem for sweep in dataset.sweeps for problem in sweep.curation.problems)
    baseline, due = analysis.baseline, _due(dataset)
    failed = {(one.host, one.config, one.workload) for one in analysis.failures}
    recorded = {host for sweep in dataset.sweeps for host in sweep.manifest.plan.hosts}
    for host in (host.name for host in analysis.hosts if baseline in due[host.name]):
        if len(due[host]) == 1 and host not in recorded:
            yield f"{host}: only {baseline} has results"
        for config in (name for name in due[host] if name != baseline and name in analysis.configs):
            lacking = [
                (workload, metric)
                for (workload, metric), theirs in due[host][baseline].items()
                if selection.has_workload(workload)
                and failed.isdisjoint({(host, config, ""), (host, config, workload)})
                and _lacks_ratio(due[host][config].get((workload, metric)), theirs, is_primary=not metric)
                and not any(sweep.is_excluded(host, config, workload) for sweep in dataset.sweeps)
            ]
            names = [
                f"{name} {metric}".rstrip()
                for name, metric in lacking
                if not metric or (name, "") not in lacking
            ]
            if names:
                yield f"{host}: {config} has no ratio to {baseline} in {listed(names)}"


def _is_speed(comparison: Comparison) -> bool:
    return comparison.primary or not is_hidden_cost(comparison.metric, comparison.unit)


def _lacks_ratio(ours: _Readings | None, theirs: _Readings, is_primary: bool) -> bool:
    if ours is None:
        return True
    if is_primary:
        return not (ours.is_ever_positive and theirs.is_ever_positive)
    # A count such as errors is often zero. It is a loss only if it rose from nothing in every run.
    return ours.is_better_lower and ours.is_always_positive and not theirs.is_ever_positive


def _due(dataset: Dataset) -> dict[str, dict[str, dict[_Subject, _Readings]]]:
    """Returns what was planned or measured, by host and config. A config that does not apply is absent."""
    due: dict[str, dict[str, dict[_Subject, _Readings]]] = defaultdict(lambda: defaultdict(dict))
    for sweep in dataset.sweeps:
        moot = {(boot.host, boot.config) for boot in sweep.boots if not boot.applies}
        for host, plan in sweep.manifest.plan.hosts.items():
            planned = {(each.name, ""): _Readings() for each in plan.workloads if each.name != CONTROL}
            for config in dict.fromkeys(sweep.name_on(host, boot.config) for boot in plan.boots):
                if (host, config) not in moot:
                    due[host][config] |= planned
    is_positive = pl.col("value") > 0
    measured = (
        dataset.samples.filter(~IS_HIDDEN_COST, pl.col("workload") != CONTROL)
        .with_columns(metric=pl.when("primary").then(pl.lit("")).otherwise("metric"))
        .group_by("host", "config", "workload", "metric", maintain_order=True)
        .agg(ever=is_positive.any(), always=is_positive.all(), lower=pl.first("better") == "lower")
    )
    for host, config, workload, metric, *readings in measured.iter_rows():
        due[host][config][workload, metric] = _Readings(*readings)
    return due
