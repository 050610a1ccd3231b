from grafana_foundation_sdk.builders import barchart, table
from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.models.common import StackingMode, VizOrientation

from bootmatrix.outputs.cost_phrases import KEY
from dashboards.generator.colours import GREY, MISSING_COSTS
from dashboards.generator.frame import for_each_host, framed
from dashboards.generator.influxql import ALL_WORKLOADS, AT_SWEEP, HOST, WORKLOAD, names, select
from dashboards.generator.panels import (
    FILLED,
    PERCENT,
    WIDE,
    bars,
    by_name,
    listing,
    notes,
    setting,
    sorted_by,
    warnings,
)

_NO_SPLIT = "No split: it takes a sweep with attribute: true"
_STACKED = '"kind" =~ /^(part|remainder)$/ AND "measured" = true'


def dashboard() -> Dashboard:
    return (
        framed("attribution", "Attribution", "What each mitigation costs, by CPU generation, in one sweep.")
        .with_panel(warnings())
        .with_panel(notes())
        .with_panel(_stacks("Mean of all workloads", ALL_WORKLOADS))
        .with_panel(_stacks("$workload", WORKLOAD))
        .with_row(for_each_host())
        .with_panel(_figures())
    )


def _stacks(subject: str, condition: str) -> barchart.Panel:
    columns = ("bar", "mitigation", "percent", "position")
    query = select(names(*columns), "cost_cell", AT_SWEEP, HOST, condition, _STACKED)
    return (
        bars(f"{subject}: share of the time under the sweep's baseline", query, *columns)
        .description(
            f"{KEY} A missing part has no bar, and its host is marked incomplete. "
            "A mitigation that no workload exercised has no bar either, and is not free."
        )
        .no_value(_NO_SPLIT)
        .stacking(StackingMode.NORMAL)
        .orientation(VizOrientation.HORIZONTAL)
        .color_scheme(by_name())
        .override_by_field_type("number", PERCENT)
        .override_by_name("remainder", [setting("color", {"mode": "fixed", "fixedColor": GREY})])
        .axis_soft_min(0)
        .span(12)
        .height(12)
    )


def _figures() -> table.Panel:
    columns = ("row", "mitigation", "result", "interval", "of_total", "note")
    query = select(names(*columns, "position"), "cost_cell", AT_SWEEP, HOST)
    return (
        listing("Costs, intervals and alternatives", query, columns, _NO_SPLIT, [sorted_by("position")])
        .description(f"{KEY} Intervals are at 95%. † rests on a comparison with a warning.")
        .override_by_name(
            "result", [FILLED, setting("mappings", MISSING_COSTS), setting("displayName", "cost")]
        )
        .override_by_name("row", [setting("displayName", "workload")])
        .override_by_name("of_total", [setting("displayName", "of total")])
        .override_by_name("note", WIDE)
        .height(14)
    )
