"""A sample table as one dataset for each sweep in it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from bootmatrix.results.dataset import (
    SAMPLE_SCHEMA,
    Dataset,
    as_samples,
    name_of,
    number_rows,
    varying_columns,
)
from bootmatrix.results.remarks import read_exclusions
from bootmatrix.results.table import columns
from bootmatrix.results.table.cells import Cells, read_cells
from bootmatrix.results.table.checks import check_agreement, check_spellings, check_times, refuse_merging
from bootmatrix.results.table.numbers import read_values
from bootmatrix.util.errors import InputError
from bootmatrix.util.spelling import suggest

LIMIT_MIB = 1024
SWEEP_LIMIT = 10_000

# Until the checks are done, text is held as categories: a quarter of the memory, and quicker to group.
_TEXT = pl.Categorical()
_CELL_READERS = {
    **dict.fromkeys(("host", "config", "workload", "metric"), (columns.read_name, _TEXT)),
    **dict.fromkeys(
        ("unit", "sweep", "group", "baseline", "indices", "exclusions"), (columns.read_text, _TEXT)
    ),
    **dict.fromkeys(("primary", "simulated"), (columns.read_flag, pl.Boolean())),
    "round": (columns.read_count, pl.Int64()),
    "better": (columns.read_better, _TEXT),
    "time": (columns.read_time, SAMPLE_SCHEMA["time"]),
    "config_order": (lambda cell: columns.read_count(cell) if cell.strip() else None, pl.Int64()),
}


def read_table(path: Path, data: bytes) -> list[Dataset]:
    """Returns the table's sweeps, oldest first where it has times."""
    cells, value_cells, other_cells = read_cells(path, data)
    # Polars gives a step on one column one core, so such steps run side by side.
    with ThreadPoolExecutor(1) as aside:
        numbers = aside.submit(read_values, value_cells)
        label_columns = [cells.read(name, *reader) for name, reader in _CELL_READERS.items()]
    labels = cells.frame.select("row", "length", *label_columns)
    values, warnings = numbers.result()
    check_times(cells, labels)
    labels = _with_sweeps(cells, labels)
    if labels["sweep"].n_unique() > SWEEP_LIMIT:
        raise InputError(f"{path}: holds more sweeps than the limit of {SWEEP_LIMIT:,}. Split it by date.")
    refuse_merging(other_cells, labels)
    exported = all(name in cells.frame for name in columns.OPTIONAL)
    with ThreadPoolExecutor(1) as aside:
        every_sample = aside.submit(lambda: as_samples(_with_defaults(labels), values))
        facts = _facts(labels)
        check_agreement(cells, facts)
        warnings += check_spellings(cells, facts, exported)
    samples = _by_sweep(every_sample.result())
    oldest_first = _by_sweep(facts.sort(pl.col("time").max().over("sweep"), maintain_order=True))
    return [
        _dataset(cells, samples[sweep], about, warnings, exported) for sweep, about in oldest_first.items()
    ]


def _facts(labels: pl.DataFrame) -> pl.DataFrame:
    """Returns what the rows say besides round and value, each thing once, with the first row to say it."""
    facts = labels.drop("length", "round")
    return facts[number_rows(facts.drop("row")).first_rows].cast({_TEXT: pl.String})


def _by_sweep(table: pl.DataFrame) -> dict[tuple[str, ...], pl.DataFrame]:
    if varying_columns(table.select("sweep")).width:
        return table.partition_by("sweep", as_dict=True)
    return {table.select("sweep").head(1).row(0): table}


def _with_sweeps(cells: Cells, table: pl.DataFrame) -> pl.DataFrame:
    """A row that names no sweep belongs to the one of its time, or else to the file's."""
    unnamed = table.filter(pl.col("sweep") == "")
    if unnamed.is_empty():
        return table
    if unnamed["time"].is_null().all() and unnamed.height == table.height:
        return table.with_columns(sweep=pl.lit(name_of(cells.path), _TEXT))
    untimed = unnamed.filter(pl.col("time").is_null())
    if not untimed.is_empty():
        column = "time" if table["time"].count() else "sweep"
        raise cells.error(untimed["row"][0], column, "is empty. Fill in every row, or none")
    times = unnamed["time"].unique()
    by_time = pl.col("time").replace_strict(
        times, times.dt.strftime("%Y%m%dT%H%M%S%.fZ").cast(_TEXT), default=None
    )
    return table.with_columns(sweep=pl.when(pl.col("sweep") == "").then(by_time).otherwise("sweep"))


def _with_defaults(labels: pl.DataFrame) -> pl.DataFrame:
    workload = ("sweep", "workload")
    is_first_metric = pl.col("metric") == pl.col("metric").first().over(workload)
    is_marked = pl.col("primary").any().over(*workload, "metric")
    is_unsaid = pl.col("primary").count().over(workload) == 0
    first_rows, of_row = number_rows(labels.select(*workload, "metric", "primary", "time"))
    settled = labels[first_rows].select(
        pl.col("time").max().over("sweep"), primary=is_marked | (is_unsaid & is_first_metric)
    )
    return labels.with_columns(
        *settled[of_row],
        pl.col("simulated").fill_null(False),
        group=pl.when(pl.col("group") == "").then("sweep").otherwise("group"),
    )


def _dataset(
    cells: Cells, samples: pl.DataFrame, facts: pl.DataFrame, warnings: list[str], exported: bool
) -> Dataset:
    ordered = facts.sort("config_order", nulls_last=True, maintain_order=True)
    configs = ordered["config"].unique(maintain_order=True).to_list()
    baseline = _baseline(cells, facts, configs, exported)
    indices: dict[str, list[str]] = {}
    for workload, names in facts.select("workload", "indices").unique(maintain_order=True).iter_rows():
        for name in columns.read_indices(names):
            if workload not in indices.setdefault(name, []):
                indices[name].append(workload)
    told = facts["exclusions"].unique(maintain_order=True)
    exclusions = [one for cell in told for one in read_exclusions(cell)]
    return Dataset(
        name=name_of(cells.path),
        samples=samples,
        configs=configs if baseline in configs else [baseline, *configs],
        baseline=baseline,
        indices=indices,
        warnings=[*warnings, *map(str, exclusions)],
        exclusions=exclusions,
    )


def _baseline(cells: Cells, facts: pl.DataFrame, configs: list[str], exported: bool) -> str:
    """The column holds the baseline's name, or true in the baseline's rows."""
    rows: dict[str, int] = {}
    said = facts.filter(pl.col("baseline") != "").unique(
        ["baseline", "config"], maintain_order=True, keep="first"
    )
    are_names = exported or set(said["baseline"]) <= set(configs)
    for row, cell, config in said.select("row", "baseline", "config").iter_rows():
        try:
            if are_names or columns.read_flag(cell):
                rows.setdefault(cell if are_names else config, row)
        except columns.CellError as error:
            if cell not in configs:
                advice = suggest(cell, configs).rstrip(".")
                raise cells.error(row, "baseline", f"is no config of this table. {advice}") from error
            rows.setdefault(cell, row)
    if len(rows) > 1:
        first, second, *_ = rows
        problem = f"makes {second!r} the baseline, but row {rows[first]} says {first!r}. Choose one"
        raise cells.error(rows[second], "baseline", problem)
    return next(iter(rows), configs[0])
