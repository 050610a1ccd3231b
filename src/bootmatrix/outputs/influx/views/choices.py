"""`choice`: the entries of the dashboards' menus. InfluxQL sorts by time alone, so delays set their order."""

from collections.abc import Iterator, Sequence

from bootmatrix.analysis.model import CONTROL, Analysis
from bootmatrix.outputs.influx.lines import tag_text
from bootmatrix.outputs.influx.views.metrics import HostMetrics
from bootmatrix.outputs.influx.views.point import ViewPoint


def choices(analysis: Analysis, metrics: HostMetrics, baselines: Sequence[str]) -> Iterator[ViewPoint]:
    """A dashboard opens on each menu's first entry."""
    for place, host in enumerate(analysis.hosts):
        yield _choice("host", host.name, place)
    for baseline in baselines:
        yield _choice("baseline", baseline, baseline != analysis.baseline)
    every_metric = dict.fromkeys(metric for of_host in metrics.values() for metric in of_host)
    for workload in dict.fromkeys(metric.workload for metric in every_metric):
        yield _choice("workload", workload, workload == CONTROL)
    for metric in every_metric:
        about = {"workload": metric.workload, "metric": metric.name}
        yield _choice("metric", metric.name, not metric.primary, **about)
        yield _choice("caption", metric.caption, not metric.primary, **about)


def _choice(menu: str, entry: str, place: int, **tags: str) -> ViewPoint:
    """A menu is filled from a field, and what is chosen is then matched against tags."""
    return ViewPoint("choice", {"menu": menu, "entry": entry, **tags}, {"name": tag_text(entry)}, place)
