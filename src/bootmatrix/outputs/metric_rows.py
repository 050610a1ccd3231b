"""The terminal's row for each comparison, made a column at a time."""

from itertools import repeat

import polars as pl

from bootmatrix.analysis.model import CONTROL, Comparisons
from bootmatrix.outputs.bulk_phrases import worded
from bootmatrix.outputs.screen import Row
from bootmatrix.results.dataset import starts_stretch

# Cyan and red stay apart for the colour-blind, as green and red do not.
STYLES = {"faster": "bold cyan", "slower": "bold red", "equivalent": "", "inconclusive": "dim"}
CELL_STYLES = {verdict: ("", "", "", style, style, "dim") for verdict, style in STYLES.items()}
_LONGEST_UNIT = 6


def metric_rows(comparisons: Comparisons) -> list[Row]:
    """A workload's other metrics are indented under its primary one."""
    if not comparisons:
        return []
    workload, metric, unit, primary = map(pl.col, ("workload", "metric", "unit", "primary"))
    # One long unit would widen the column for all rows of its table, and leave no room for the labels.
    units_in_labels = (unit.str.len_chars() > _LONGEST_UNIT).any().over("host", "config")
    with_unit = (
        pl.when(unit.str.starts_with(metric + "/"))
        .then(unit)
        .when(unit != "")
        .then(pl.format("{} ({})", metric, unit))
        .otherwise(metric)
    )
    names_workload = primary & ~units_in_labels
    starts_workload = starts_stretch(pl.col("host", "config", "workload"))
    # Without an interval, a warning above the table gives the next step for all rows.
    has_note = primary & (workload != CONTROL) & pl.col("low").is_not_null()
    table = worded(comparisons).with_columns(
        label=pl.when(names_workload)
        .then(pl.format("{} {}", workload, metric))
        .when(units_in_labels)
        .then(with_unit)
        .otherwise(metric),
        unit=pl.when(~units_in_labels).then(unit).otherwise(pl.lit("")),
        indent=pl.when(names_workload).then(0).otherwise(2),
        note=pl.when(has_note).then("next_step").otherwise(pl.lit("")),
        heading=pl.when(starts_workload & ~names_workload).then(workload).otherwise(pl.lit("")),
    )
    labels, verdicts, *rest = (
        table[name].to_list() for name in ("label", "verdict", "indent", "note", "heading")
    )
    before = (table[name].to_list() for name in ("baseline_value", "value", "unit", "size"))
    cells = zip(*before, verdicts, table["interval"].to_list(), strict=True)
    return list(map(Row, labels, cells, repeat(""), map(CELL_STYLES.get, verdicts), *rest))
