from grafana_foundation_sdk.builders.dashboard import Dashboard

from dashboards.generator.frame import choices, every, for_each_host, framed, hidden
from dashboards.generator.influxql import (
    AT_SWEEP,
    BASELINE,
    CAPTION,
    CONFIG_OR_BASELINE,
    DURING_SWEEP,
    HOST,
    PRIMARY,
    WORKLOAD,
    names,
    select,
)
from dashboards.generator.panels import bars, notes, result_bars, result_listing, setting, warnings

_COLUMNS = ("metric", "config", "value", "baseline_value", "result", "interval", "evidence", "note")


def dashboard() -> Dashboard:
    results = result_listing(
        "$workload against $baseline",
        _COLUMNS,
        AT_SWEEP,
        HOST,
        BASELINE,
        WORKLOAD,
        order=["position", "config"],
    )
    of_metric = (DURING_SWEEP, HOST, CONFIG_OR_BASELINE, WORKLOAD, CAPTION)
    query = select(names("config", "round", "value"), "boot_mean", *of_metric)
    boots = (
        bars("Each boot: $caption", query, "config", "round", "value")
        .description("One bar a boot: the geometric mean of its runs. A boot that was not ok leaves a gap.")
        .no_value("No boot has a usable value")
        .override_by_field_type("number", [setting("displayName", "round ${__field.name}")])
        .axis_soft_min(0)
        .repeat("caption")
        .repeat_direction("h")
        .max_per_row(2)
    )
    return (
        framed("workload-detail", "Workload detail", "Each boot's values for every metric of one workload.")
        .with_variable(every(hidden("caption", choices("caption", WORKLOAD))))
        .with_panel(
            result_bars("$workload", "machine", AT_SWEEP, HOST, BASELINE, WORKLOAD, PRIMARY, order="place")
        )
        .with_panel(warnings())
        .with_panel(notes())
        .with_row(for_each_host())
        .with_panel(boots)
        .with_panel(results)
    )
