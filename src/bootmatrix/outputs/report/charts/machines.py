"""Each config's geometric mean on every host, in order of CPU generation."""

from dataclasses import dataclass

from bootmatrix.analysis.model import AFFECTED, ALL, Analysis
from bootmatrix.outputs.report.charts.drawing import Chart, draw
from bootmatrix.outputs.report.charts.forest import Panel, Row, forest
from bootmatrix.outputs.report.text import short_host_label


@dataclass(frozen=True)
class AcrossMachines:
    index: str
    chart: Chart


def across_machines(analysis: Analysis) -> list[AcrossMachines]:
    """The affected workloads are other ones on each host, so that index is not set side by side."""
    if len({one.host for one in analysis.geomeans}) < 2:
        return []
    indices = dict.fromkeys(one.index for one in analysis.geomeans if one.index != AFFECTED)
    return [AcrossMachines(index, _chart(analysis, index)) for index in indices]


def _chart(analysis: Analysis, index: str) -> Chart:
    means = {(one.config, one.host): one for one in analysis.geomeans if one.index == index}
    panels = []
    for config in analysis.configs:
        rows = [
            Row(short_host_label(host), means.get((config, host.name)), remark="no result")
            for host in analysis.hosts
        ]
        workloads = {frozenset(row_mean.workloads) for (name, _), row_mean in means.items() if name == config}
        if workloads:
            panels.append(Panel(config, "The hosts' workloads differ" * (len(workloads) > 1), rows))
    return draw(
        forest(panels, analysis.margin, shared_scale=True),
        "All workloads" if index == ALL else f"Index: {index}",
        f"Geometric mean of speed against {analysis.baseline}, with 95% intervals",
        "across machines",
    )
