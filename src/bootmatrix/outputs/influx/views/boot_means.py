"""`boot_mean`: the geometric mean of a boot's runs, which is what `compare` counts as one observation."""

from collections.abc import Iterator

import polars as pl

from bootmatrix.analysis.model import Analysis
from bootmatrix.outputs.influx.lines import field_set, series_key
from bootmatrix.outputs.influx.views.metrics import HostMetrics
from bootmatrix.results.dataset import Dataset

_SERIES = ("host", "config", "workload", "metric")
_MILLISECOND = 10**6
"""Grafana draws one point for each series and millisecond."""


def boot_mean_lines(dataset: Dataset, analysis: Analysis, metrics: HostMetrics, start: int) -> Iterator[str]:
    """There can be as many as there are samples, so what a series shares is worded only once."""
    captions = {(host, one.workload, one.name): one.caption for host in metrics for one in metrics[host]}
    sweep = field_set({"sweep": dataset.sweep_id})
    # A running sweep gains rounds, and a table may repeat a round's number in another group.
    place = pl.col("round") if dataset.sweeps else pl.struct("round", "group").rank("dense").cast(pl.Int64)
    tail = pl.format("round={},value={} {}", "round", "value", place * _MILLISECOND + start)
    series = analysis.boots.select(*_SERIES, tail=tail).group_by(_SERIES, maintain_order=True).agg("tail")
    for host, config, workload, metric, tails in series.iter_rows():
        tags = {"experiment": dataset.name, "host": host, "config": config, "workload": workload}
        head = f"{series_key('boot_mean', tags | {'caption': captions[host, workload, metric]})} {sweep},"
        yield from (head + text for text in tails)
