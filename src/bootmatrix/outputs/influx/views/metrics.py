"""The metrics that a dashboard should show for each host, with or without a result."""

from typing import NamedTuple

import polars as pl

from bootmatrix.results.dataset import Dataset


class Metric(NamedTuple):
    workload: str
    name: str
    unit: str
    better: str
    primary: bool

    @property
    def caption(self) -> str:
        """A panel's unit cannot come from its data, so its title has to give it."""
        return f"{self.name}{f' in {self.unit}' * bool(self.unit)}, {self.better} is better"


HostMetrics = dict[str, list[Metric]]


def metrics_by_host(dataset: Dataset) -> HostMetrics:
    """A sweep knows what it meant to measure. Other sources know only what they hold."""
    if dataset.sweeps:
        manifest = dataset.sweeps[0].manifest
        planned = [
            Metric(workload, name, metric.unit, metric.better, metric.primary)
            for workload, metrics in manifest.metrics.items()
            for name, metric in metrics.items()
        ]
        return dict.fromkeys(manifest.plan.hosts, planned)
    sampled = dataset.samples.group_by("host", "workload", "metric", maintain_order=True).agg(
        pl.col("unit", "better").first(), pl.col("primary").any()
    )
    found: HostMetrics = {}
    for host, *metric in sampled.iter_rows():
        found.setdefault(host, []).append(Metric(*metric))
    return found
