"""Rows of a table that contradict each other, or that would wrongly pass for runs of one measurement."""

import re
import unicodedata

import numpy as np
import polars as pl

from bootmatrix.results.dataset import BOOT_KEY, number_rows
from bootmatrix.results.table.cells import Cells

_METRIC = ("sweep", "workload", "metric")


def check_agreement(cells: Cells, facts: pl.DataFrame) -> None:
    """`facts` has the first row of each distinct combination of names and properties."""
    for column, keys, rule in (
        ("unit", _METRIC, "Give a metric one unit, or give the two different names"),
        ("better", _METRIC, "A metric is better either higher or lower"),
        ("primary", _METRIC, "A metric is primary in all its rows or in none"),
        ("time", ("sweep",), "All rows of a sweep have the same time"),
    ):
        _refuse_second(cells, facts.drop_nulls(column), column, keys, rule)
    primaries = facts.filter("primary")
    _refuse_second(cells, primaries, "metric", ("sweep", "workload"), "A workload has one primary metric")


def _refuse_second(cells: Cells, facts: pl.DataFrame, column: str, keys: tuple[str, ...], rule: str) -> None:
    firsts = pl.col("row", column).first().over(keys).name.prefix("first_")
    differing = facts.with_columns(firsts).filter(pl.col(column) != pl.col(f"first_{column}"))
    if not differing.is_empty():
        found = differing.row(0, named=True)
        subject = " ".join(repr(found[key]) for key in keys[1:]) or "this sweep"
        first = str(found[f"first_{column}"])
        problem = f"differs from {first!r} in row {found['first_row']}, also for {subject}. {rule}"
        raise cells.error(found["row"], column, problem)


def check_times(cells: Cells, labels: pl.DataFrame) -> None:
    """The time of each run or boot, taken for that of a sweep, would leave nothing to compare."""
    if (labels["sweep"] != "").any() or labels["time"].has_nulls() or labels["time"].n_unique() == 1:
        return
    configs = labels.group_by("time", "host").agg(pl.col("config").n_unique())["config"]
    if configs.max() == 1 and labels.select("host", "config").n_unique() > labels["host"].n_unique():
        raise cells.error(
            labels["row"].filter(labels["time"] != labels["time"][0])[0],
            "time",
            "starts a new sweep, and so no sweep has two configs of a host. "
            "Give all rows of a sweep the time of its start, or rename the column to have it ignored",
        )


def check_spellings(cells: Cells, facts: pl.DataFrame, exported: bool) -> list[str]:
    """A slip such as `Off` for `off` would split a config in two. An export can mean both."""
    warnings = []
    for column, scope in (("host", ()), ("config", ()), ("workload", ()), ("metric", ("workload",))):
        seen: dict[tuple[str, ...], tuple[str, int]] = {}
        spellings = facts.unique([column, *scope], keep="first", maintain_order=True)
        for row, name, *within in spellings.select("row", column, *scope).iter_rows():
            folded = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
            first, first_row = seen.setdefault((folded, *within), (name, row))
            if first != name:
                problem = f"looks like another spelling of {first!r} in row {first_row}"
                error = cells.error(
                    row, column, f"{problem}. Spell them alike, or make the names differ more"
                )
                if not exported:
                    raise error
                warnings.append(str(error))
    return warnings


_CELL = pl.col("cell")
_TIME_STAMP = r"\d:\d\d|^\d{10}([.,]\d+)?$"
_OWN_SHARE = 0.75
"""Row ids and readings, such as a run's duration, repeat only by chance. A setting repeats in every boot."""


def refuse_merging(others: Cells, labels: pl.DataFrame) -> None:
    """Raises InputError for a column that tells apart the rows of one metric in one boot."""
    if others.frame.width == 1:
        return
    places = pl.DataFrame(
        {
            name: np.repeat(number_rows(labels.select(*keys, "workload", "metric")).of_row, labels["length"])
            for name, keys in {"series": ["host"], "boot": BOOT_KEY}.items()
        }
    )
    for column in others.frame.columns[1:]:
        rows = places.with_columns(others.frame["row"], cell=others.frame[column].str.strip_chars())
        rows = rows.with_columns(pl.col("row", "cell").first().over("boot").name.prefix("first_"))
        differing = rows.filter(pl.col("first_cell") != _CELL)
        if differing.is_empty():
            continue
        merged = differing.filter(pl.col("series").is_in(_split_series(rows).implode()))
        if not merged.is_empty():
            raise others.error(merged["row"][0], column, _problem(**merged.row(0, named=True)))


def _split_series(rows: pl.DataFrame) -> pl.Series:
    """Returns the series in which the column is more than a property of single rows."""
    rows = rows.filter(_CELL != "")
    repeating = rows.filter((_CELL.n_unique() <= _OWN_SHARE * pl.len()).over("series"))
    if not repeating["cell"].str.contains(_TIME_STAMP).all():
        return repeating["series"].unique()
    # A coarse clock repeats its stamps too, but only one boot of a host can span the same two days.
    days = _CELL.str.replace(r"\d\d?:\d\d.*", "")
    for_each_boot = (
        repeating.group_by("series", "boot").agg(first=each.min(), last=each.max()) for each in (_CELL, days)
    )
    spans = (each.filter(pl.col("first") != pl.col("last")).drop("boot") for each in for_each_boot)
    return pl.concat(each.filter(each.is_duplicated())["series"] for each in spans)


def _problem(first_cell: str, first_row: int, **_: object) -> str:
    remedy = (
        "If it dates a sweep, call the column time"
        if re.search(r"\d+([-/.])\d+\1\d+", first_cell)
        else "If the rows measure different things, put the value into the workload's name"
    )
    return (
        f"differs from {first_cell[:60]!r} in row {first_row}, of the same boot and metric, so the two "
        f"would be averaged. {remedy}. If they are runs of one measurement, call it run or note"
    )
