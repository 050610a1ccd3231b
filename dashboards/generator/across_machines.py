from grafana_foundation_sdk.builders.dashboard import Dashboard, Row

from dashboards.generator.frame import choices, framed, menu
from dashboards.generator.influxql import ALL_WORKLOADS, AT_SWEEP, BASELINE, HOST, METRIC, WORKLOAD
from dashboards.generator.panels import (
    interval_bars,
    notes,
    result_bars,
    result_listing,
    result_matrix,
    warnings,
)

_MEANS = (AT_SWEEP, HOST, BASELINE, ALL_WORKLOADS)
_METRIC = (AT_SWEEP, HOST, BASELINE, WORKLOAD, METRIC)


def dashboard() -> Dashboard:
    board = (
        framed("across-machines", "Across machines", "What a config costs, by CPU generation, in one sweep.")
        .with_variable(menu("metric", choices("metric", WORKLOAD)))
        .with_panel(result_bars("Geometric mean", "machine", *_MEANS, order="place"))
        .with_panel(warnings())
        .with_panel(notes())
    )
    _add_details(board, "Geometric mean", ["workloads"], *_MEANS)
    board.with_row(Row("$workload $metric"))
    board.with_panel(result_bars("$workload $metric", "machine", *_METRIC, order="place"))
    _add_details(board, "$workload $metric", ["value", "baseline_value"], *_METRIC)
    return board


def _add_details(board: Dashboard, subject: str, details: list[str], *cells: str) -> None:
    columns = ["machine", "config", "result", "interval", *details, "evidence", "note"]
    board.with_panel(result_matrix(f"{subject} against $baseline", "host", "machine", *cells, order="place"))
    board.with_panel(interval_bars(subject, "machine", *cells, order="place"))
    board.with_panel(result_listing(f"{subject}: intervals", columns, *cells, order=["place", "config"]))
