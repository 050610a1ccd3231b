"""Rows of a table that contradict each other."""

import unicodedata

import polars as pl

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
