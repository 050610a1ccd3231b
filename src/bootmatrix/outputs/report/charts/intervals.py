"""The forest plots of the report: each host's metrics, and the means across machines."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from bootmatrix.analysis.model import AFFECTED, ALL, Analysis, Comparison, Geomean
from bootmatrix.outputs import phrases, units
from bootmatrix.outputs.hosts import HostResults
from bootmatrix.outputs.report.charts.drawing import Chart
from bootmatrix.outputs.report.charts.forest import Dot, Panel, Row, forest
from bootmatrix.outputs.report.charts.labels import short_host_label

_Dots = Mapping[tuple[str, str, str], list[Dot]]


def interval_plots(results: HostResults, boots: pl.DataFrame) -> tuple[Chart | None, Chart | None]:
    """Returns the charts of the primary and the secondary metrics. `boots` are this host's."""
    dots = _dots(results, boots)

    def chart(primary: bool, kind: str) -> Chart | None:
        rows = [row for row in results.by_metric.values() if row[0].primary == primary]
        if not rows:
            return None
        pictures = forest([_panel(row, results.configs, dots) for row in rows], results.margin, False)
        subtitle = f"Speed against {results.baseline}, with {phrases.interval_name(results.comparisons)}s"
        return Chart(short_host_label(results.host), subtitle, kind, list(pictures))

    return chart(True, "intervals"), chart(False, "other metrics")


def _dots(results: HostResults, boots: pl.DataFrame) -> _Dots:
    visitors = {(boot.config, boot.round): boot.disturbed_by for boot in results.attendance.boots}
    columns = ("workload", "metric", "config", "round", "value", "unit", "ratio", "outlier")
    dots = defaultdict(list)
    for workload, metric, config, number, value, unit, ratio, outlier in boots[list(columns)].iter_rows():
        if ratio is not None:
            causes = visitors.get((config, number), ())
            tip = f"round {number}: {units.quantity(value, unit)}" + ", an outlier" * bool(outlier)
            tip += f", disturbed by {', '.join(causes)}" if causes else ""
            dots[workload, metric, config].append(Dot(ratio, tip, bool(outlier), bool(causes)))
    return dots


def _panel(comparisons: Sequence[Comparison], configs: Sequence[str], dots: _Dots) -> Panel:
    first = comparisons[0]
    estimates = {one.config: one for one in comparisons}
    rows = [Row(first.baseline, None, dots[first.workload, first.metric, first.baseline], "baseline")]
    rows += [
        Row(config, estimates.get(config), dots[first.workload, first.metric, config], "no result")
        for config in configs
    ]
    unit = f" ({first.unit})" if first.unit and first.unit != first.metric else ""
    return Panel(first.workload, first.metric + unit, rows)


def across_machines(analysis: Analysis, hosts: Sequence[HostResults]) -> list[Chart]:
    """The affected workloads are other ones on each host, so that index is not set side by side."""
    if len({one.host for one in analysis.geomeans}) < 2:
        return []
    means: dict[str, dict[str, dict[str, Geomean]]] = defaultdict(lambda: defaultdict(dict))
    for one in analysis.geomeans:
        means[one.index][one.config][one.host] = one
    level = phrases.interval_name(analysis.geomeans)
    return [
        Chart(
            "All workloads" if index == ALL else f"Index: {index}",
            f"Geometric mean of speed against {analysis.baseline}, with {level}s",
            "across machines",
            list(forest(list(_config_panels(analysis.configs, by_config, hosts)), analysis.margin, True)),
        )
        for index, by_config in means.items()
        if index != AFFECTED
    ]


def _config_panels(
    configs: Sequence[str], means: Mapping[str, Mapping[str, Geomean]], hosts: Sequence[HostResults]
) -> Iterator[Panel]:
    for config in (config for config in configs if config in means):
        rows = [
            Row(
                short_host_label(each.host),
                means[config].get(each.host.name),
                remark="does not apply" if ("config", config) in each.attendance.left_out else "no result",
            )
            for each in hosts
        ]
        are_unlike = len({frozenset(one.workloads) for one in means[config].values()}) > 1
        yield Panel(config, "The hosts' workloads differ" * are_unlike, rows)
