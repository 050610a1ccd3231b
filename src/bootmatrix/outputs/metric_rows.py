"""The terminal's row for each comparison, made a column at a time."""

from collections.abc import Sequence

import polars as pl

from bootmatrix.analysis.model import CONTROL, Comparisons
from bootmatrix.outputs.bulk_phrases import worded
from bootmatrix.outputs.screen import Row

# Cyan and red stay apart for the colour-blind, as green and red do not.
STYLES = {"faster": "bold cyan", "slower": "bold red", "equivalent": "", "inconclusive": "dim"}
CELL_STYLES = {verdict: ("", "", "", style, style, "dim") for verdict, style in STYLES.items()}
_LONGEST_UNIT = 6


def metric_rows(comparisons: Comparisons, cells: Sequence[str]) -> pl.DataFrame:
    """As `bulk_tables` takes them, with a table for each host and config, and with the `verdict`.

    A workload's other metrics are indented under its primary one.
    """
    workload, metric, unit, primary = map(pl.col, ("workload", "metric", "unit", "primary"))
    # One long unit would widen the column for all rows of its table, and leave no room for the labels.
    units_in_labels = (unit.str.len_chars() > _LONGEST_UNIT).any().over("table")
    with_unit = (
        pl.when(unit.str.starts_with(metric + "/"))
        .then(unit)
        .when(unit != "")
        .then(pl.format("{} ({})", metric, unit))
        .otherwise(metric)
    )
    names_workload = primary & ~units_in_labels
    table = pl.struct("host", "config").rle_id().cast(pl.Int64)
    starts_workload = workload.ne_missing(workload.shift()) | (pl.col("table").diff() > 0)
    # Without an interval, a warning above the table gives the next step for all rows.
    has_outlook = primary & (workload != CONTROL) & pl.col("low").is_not_null()
    rows = (
        worded(comparisons)
        .with_columns(table=table)
        .with_columns(
            label=pl.when(names_workload)
            .then(pl.format("{} {}", workload, metric))
            .when(units_in_labels)
            .then(with_unit)
            .otherwise(metric),
            unit=pl.when(~units_in_labels).then(unit).otherwise(pl.lit("")),
            indent=pl.when(names_workload).then(0).otherwise(2).cast(pl.Int64),
            note=pl.when(has_outlook).then("next_step").otherwise(pl.col("reason").fill_null("")),
            heading=pl.when(starts_workload & ~names_workload).then(workload).otherwise(pl.lit("")),
        )
    )
    shown = ("baseline_value", "value", "unit", "size", "verdict", "interval")
    return rows.select(
        "table", "indent", "label", "note", "heading", "verdict", **dict(zip(cells, shown, strict=True))
    )


def styled(rows: pl.DataFrame) -> list[Row]:
    """Some of `metric_rows`, for `Screen.table`."""
    return [
        Row(label, cells, "", CELL_STYLES[verdict], indent, note, heading)
        for _, indent, label, note, heading, verdict, *cells in rows.iter_rows()
    ]
