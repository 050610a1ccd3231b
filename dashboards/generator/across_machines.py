from grafana_foundation_sdk.builders.dashboard import Dashboard, Row

from dashboards.generator.frame import choices, framed, menu
from dashboards.generator.influxql import (
    ALL_WORKLOADS,
    AT_SWEEP,
    BASELINE,
    HOST,
    METRIC,
    SURE,
    WORKLOAD,
    names,
    select,
)
from dashboards.generator.panels import PERCENT, bars, by_name, notes, result_listing, result_matrix, warnings


def dashboard() -> Dashboard:
    board = (
        framed("across-machines", "Across machines", "What a config costs, by CPU generation, in one sweep.")
        .with_variable(menu("metric", choices("metric", WORKLOAD)))
        .with_panel(warnings())
        .with_panel(notes())
    )
    _add_section(board, "Geometric mean", ["workloads"], ALL_WORKLOADS)
    _add_section(board, "$workload $metric", ["value", "baseline_value"], WORKLOAD, METRIC)
    return board


def _add_section(board: Dashboard, subject: str, details: list[str], *conditions: str) -> None:
    cells = (AT_SWEEP, HOST, BASELINE, *conditions)
    sure = select(names("machine", "config", "percent", "place"), "cell", *cells, SURE)
    chart = (
        bars(f"{subject}: sure results, above zero is better", sure, "machine", "config", "percent", "place")
        .description(
            "A result that is inconclusive or missing has no bar. The table beside this has them all."
        )
        .no_value("No sure result")
        .color_scheme(by_name())
        .override_by_field_type("number", PERCENT)
        .axis_soft_min(0)
        .axis_soft_max(0)
        .x_tick_label_rotation(-30)
    )
    grid = result_matrix(f"{subject} against $baseline", "host", "machine", *cells, order="place")
    columns = ["machine", "config", "result", "interval", *details, "evidence", "note"]
    board.with_row(Row(subject))
    board.with_panel(grid.span(12).height(11)).with_panel(chart.span(12).height(11))
    board.with_panel(result_listing(f"{subject}: intervals", columns, *cells, order=["place", "config"]))
