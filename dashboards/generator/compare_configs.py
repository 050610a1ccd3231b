from grafana_foundation_sdk.builders.dashboard import Dashboard

from dashboards.generator.frame import for_each_host, framed
from dashboards.generator.influxql import AT_SWEEP, BASELINE, HOST
from dashboards.generator.panels import NARROW, link, result_listing, result_matrix, warnings

_CELLS = (AT_SWEEP, HOST, BASELINE)
_PRIMARY = '"primary" = true'
_MEANS = "\"index\" != ''"
_JUDGEMENT = ("config", "result", "interval", "evidence", "note")


def dashboard() -> Dashboard:
    detail = link(
        "Workload detail", "workload-detail", host="host", baseline="baseline", workload="__value.raw"
    )
    workloads = result_listing(
        "Intervals of workloads", ("workload", "metric", *_JUDGEMENT), *_CELLS, _PRIMARY, order=["row"]
    )
    means = result_listing(
        "Intervals of geometric means", ("index", "workloads", *_JUDGEMENT), *_CELLS, _MEANS, order=["row"]
    )
    return (
        framed("compare-configs", "Compare configs", "What each config costs on each host, in one sweep.")
        .with_panel(warnings())
        .with_row(for_each_host())
        .with_panel(
            result_matrix("Workloads against $baseline", "workload", "row", *_CELLS, _PRIMARY).span(14)
        )
        .with_panel(
            result_matrix("Geometric means against $baseline", "index", "row", *_CELLS, _MEANS).span(10)
        )
        .with_panel(workloads.override_by_name("workload", [detail]))
        .with_panel(means.override_by_name("workloads", NARROW).height(7))
    )
