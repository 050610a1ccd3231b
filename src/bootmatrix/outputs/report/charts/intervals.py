"""One host's metrics, each with its intervals and every boot as a dot."""

from collections import defaultdict
from collections.abc import Sequence

from bootmatrix.analysis.model import Comparison
from bootmatrix.outputs import phrases
from bootmatrix.outputs.report.charts.drawing import Chart, draw
from bootmatrix.outputs.report.charts.forest import Dot, Panel, Row, forest
from bootmatrix.outputs.report.hosts import HostResults
from bootmatrix.outputs.report.text import short_host_label

_Dots = dict[tuple[str, str, str], list[Dot]]


def interval_plots(results: HostResults, primary: bool) -> Chart | None:
    metrics = [row for row in results.by_metric.values() if row[0].primary == primary]
    if not metrics:
        return None
    dots, configs = _dots(results, primary), results.configs
    panels = [_panel(row, configs, dots) for row in metrics]
    return draw(
        forest(panels, results.margin, shared_scale=False),
        short_host_label(results.host),
        f"Speed against {results.baseline}, with 95% intervals",
        "intervals" if primary else "other metrics",
    )


def _dots(results: HostResults, primary: bool) -> _Dots:
    dots = defaultdict(list)
    for boot in results.boots.filter(primary=primary).drop_nulls("ratio").iter_rows(named=True):
        tip = f"round {boot['round']}: {phrases.quantity(boot['value'], boot['unit'])}"
        dot = Dot(boot["ratio"], tip + ", an outlier" * bool(boot["outlier"]), bool(boot["outlier"]))
        dots[boot["workload"], boot["metric"], boot["config"]].append(dot)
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
