from grafana_foundation_sdk.builders.dashboard import Dashboard

from dashboards.generator.frame import for_each_host, framed
from dashboards.generator.influxql import ALL_WORKLOADS, AT_SWEEP, BASELINE, HOST, PRIMARY
from dashboards.generator.panels import (
    NARROW,
    interval_bars,
    link,
    notes,
    result_bars,
    result_listing,
    result_matrix,
    warnings,
)

_WORKLOADS = (AT_SWEEP, HOST, BASELINE, PRIMARY)
_MEANS = (AT_SWEEP, HOST, BASELINE, "\"index\" != ''")
_JUDGEMENT = ("config", "result", "interval", "evidence", "note")
_ORDER = ("position", "config")


def dashboard() -> Dashboard:
    workloads = result_matrix("Workloads against $baseline", "workload", "row", *_WORKLOADS, order="position")
    means = result_matrix("Geometric means against $baseline", "index", "row", *_MEANS, order="position")
    workload_intervals = result_listing(
        "Intervals of workloads", ("workload", "metric", *_JUDGEMENT), *_WORKLOADS, order=_ORDER
    )
    mean_intervals = result_listing(
        "Intervals of geometric means", ("index", "workloads", *_JUDGEMENT), *_MEANS, order=_ORDER
    )
    detail = link(
        "Workload detail", "workload-detail", host="host", baseline="baseline", workload="__value.raw"
    )
    return (
        framed("compare-configs", "Compare configs", "What each config costs on each host, in one sweep.")
        .with_panel(result_bars("Geometric mean", "machine", *_MEANS, ALL_WORKLOADS, order="place"))
        .with_panel(warnings())
        .with_panel(notes())
        .with_row(for_each_host())
        .with_panel(result_bars("Workloads", "row", *_WORKLOADS, order="position"))
        .with_panel(workloads.span(14))
        .with_panel(means.span(10))
        .with_panel(interval_bars("workloads", "row", *_WORKLOADS, order="position"))
        .with_panel(workload_intervals.override_by_name("workload", [detail]))
        .with_panel(mean_intervals.override_by_name("workloads", NARROW).height(7))
    )
