"""The workloads that a geometric mean lacks. It is then not the same measure as the means beside it."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from bootmatrix.analysis.model import AFFECTED, ALL, CONTROL, Geomean
from bootmatrix.results.dataset import Dataset


def mark_missing(
    means: Sequence[Geomean], table: pl.DataFrame, series: pl.DataFrame, dataset: Dataset
) -> None:
    """`table` has every mean, so that a filter on `means` changes no mark."""
    if not means:
        return
    affected = table.filter(index=AFFECTED).select("host", "workloads").unique(maintain_order=True)
    due: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for host, workloads in affected.iter_rows():
        due[host, AFFECTED] |= dict.fromkeys(workloads)
    plans = (each for sweep in dataset.sweeps for each in sweep.manifest.plan.hosts.items())
    planned = [(host, workload.name) for host, plan in plans for workload in plan.workloads]
    for host, workload in (*planned, *series.filter("primary").select("host", "workload").rows()):
        if workload != CONTROL:
            due[host, ALL][workload] = None
    for one in means:
        wanted = due[one.host, AFFECTED if one.index == AFFECTED else ALL]
        if len(one.workloads) < len(wanted):
            members = wanted if one.index in (ALL, AFFECTED) else dataset.indices[one.index]
            one.missing = tuple(name for name in members if name in wanted and name not in one.workloads)
