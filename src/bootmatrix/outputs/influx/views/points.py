"""All that the dashboards need of one sweep, beside the measurements of `schema`."""

from collections.abc import Iterator

from bootmatrix.analysis.model import Analysis
from bootmatrix.mitigations.decode import Vulnerability
from bootmatrix.outputs.influx.lines import Field, line, tag_text
from bootmatrix.outputs.influx.views.boot_means import boot_mean_lines
from bootmatrix.outputs.influx.views.cells import cells
from bootmatrix.outputs.influx.views.choices import choices
from bootmatrix.outputs.influx.views.cost_cells import cost_cells
from bootmatrix.outputs.influx.views.hosts import hosts
from bootmatrix.outputs.influx.views.metrics import metrics_by_host
from bootmatrix.outputs.influx.views.point import ViewPoint
from bootmatrix.results.dataset import Dataset

MOST_CELLS = 50_000
"""Each cell is a series, and InfluxDB 1.x refuses more than a million series."""


def offers_every_baseline(dataset: Dataset) -> bool:
    """The cells of all pairs grow with the square of the configs, so a large sweep keeps its own baseline."""
    metrics = sum(map(len, metrics_by_host(dataset).values()))
    return metrics * len(dataset.configs) * (len(dataset.configs) - 1) <= MOST_CELLS


def view_lines(dataset: Dataset, analysis: Analysis, start: int) -> Iterator[str]:
    metrics = metrics_by_host(dataset)
    baselines = list(dict.fromkeys([analysis.baseline, *(one.baseline for one in analysis.pair_comparisons)]))
    warnings = (
        ViewPoint("warning", {}, {"text": text, "number": number}, number)
        for number, text in enumerate(analysis.warnings, start=1)
    )
    common_tags, sweep = {"experiment": dataset.name}, {"sweep": dataset.sweep_id}
    yield from boot_mean_lines(dataset, analysis, metrics, start)
    for points in (
        cells(dataset, analysis, metrics, baselines),
        cost_cells(analysis),
        hosts(dataset, analysis),
        choices(analysis, metrics, baselines),
        warnings,
    ):
        for point in points:
            yield line(point.measurement, common_tags | point.tags, sweep | point.fields, start + point.delay)


def sweep_fields(dataset: Dataset, analysis: Analysis, start: int) -> dict[str, Field]:
    """`start` is text because a float cannot hold nanoseconds. Warnings past the count are out of date."""
    return {"name": tag_text(dataset.name), "start": str(start), "warnings": len(analysis.warnings)}


def mitigation_cell(found: Vulnerability) -> str:
    """The kernel's words can mislead: some states that begin with "Mitigation" leave the host open."""
    if found.affected is False and found.active:
        return f"protected: the CPU is immune; {found.raw.partition('; ')[2]}"
    if found.affected is False:
        return "not affected"
    return f"{({True: 'protected', False: 'open', None: 'unknown'})[found.protected]}: {found.raw}"
