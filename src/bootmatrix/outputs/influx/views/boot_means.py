"""`boot_mean`: the geometric mean of a boot's runs, which is what `compare` counts as one observation."""

from collections.abc import Iterator

import polars as pl

from bootmatrix.analysis.model import Analysis
from bootmatrix.outputs.influx.views.metrics import HostMetrics
from bootmatrix.outputs.influx.views.point import ViewPoint
from bootmatrix.results.dataset import Dataset

_MILLISECOND = 10**6
"""Grafana draws one point for each series and millisecond."""


def boot_means(dataset: Dataset, analysis: Analysis, metrics: HostMetrics) -> Iterator[ViewPoint]:
    captions = {(host, one.workload, one.name): one.caption for host in metrics for one in metrics[host]}
    # A running sweep gains rounds, and a table may repeat a round's number in another group.
    place = pl.col("round") if dataset.sweeps else pl.struct("round", "group").rank("dense")
    boots = analysis.boots.select("host", "config", "workload", "metric", "round", "value", place=place)
    for host, config, workload, metric, number, value, position in boots.iter_rows():
        caption = captions[host, workload, metric]
        tags = {"host": host, "config": config, "workload": workload, "caption": caption}
        yield ViewPoint("boot_mean", tags, {"round": number, "value": value}, position * _MILLISECOND)
