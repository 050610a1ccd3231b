"""From samples to boots. Runs that share a boot are not independent, so each boot counts once.

Hosts of one shape are laid out together in dense arrays, so that the work grows with samples, not hosts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bootmatrix.analysis.arrays import Flags, Floats, Integers, divide
from bootmatrix.analysis.looks import Parts, parts_of, with_looks
from bootmatrix.analysis.model import CONTROL
from bootmatrix.results.dataset import BOOT_KEY, RowNumbers, number_rows, stretch_starts

SERIES = ("host", "workload", "metric")
"""A series is one metric of one workload on one host."""

_LABELS = (*BOOT_KEY, "workload", "metric")
_MOST_DECIMALS = 15


@dataclass(frozen=True)
class Boots:
    series: pl.DataFrame
    """One row a series, numbered by `series`, each host's together and in display order."""
    labels: pl.DataFrame
    """One row a boot, numbered by `boot`, with the columns of BOOT_KEY."""
    values: pl.DataFrame
    """One row for each boot of a series. `log` is its mean log value, signed so that more is better."""
    readings: Floats
    """The value of every run, in the order of the rows of `values`."""


def reduce_to_boots(samples: pl.DataFrame) -> Boots:
    """Only positive values have a logarithm: the caller has to report the others."""
    if (samples["value"] <= 0).any():
        samples = samples.filter(pl.col("value") > 0)
    starts = stretch_starts(samples.select(_LABELS))
    labels = samples.select(*_LABELS, "primary", "unit", "better")[starts]
    categories = labels.select(_LABELS).cast({pl.String: pl.Categorical})
    boots, of_series = number_rows(categories.select(BOOT_KEY)), number_rows(categories.select(SERIES))
    raw, runs = samples["value"].to_numpy(), np.diff(starts, append=samples.height)

    # Most sources have the runs of a boot together. The others are put in that order.
    keys = pl.Series(boots.of_row * len(of_series.first_rows) + of_series.of_row)
    if keys.n_unique() < len(keys):
        order = np.repeat(number_rows(keys.to_frame()).of_row, runs).argsort(kind="stable")
        return reduce_to_boots(samples[order])

    logs = np.log(raw)
    mean = np.add.reduceat(logs, starts) / runs
    logs -= np.repeat(mean, runs)
    squares = np.add.reduceat(np.square(logs, out=logs), starts)
    series = _series(labels, of_series, np.minimum.reduceat(raw, starts), np.maximum.reduceat(raw, starts))
    row_of_series = series["kind"].arg_sort().gather(of_series.of_row)
    values = labels.select(_LABELS).with_columns(
        *series.select("series", "position", "primary", "unit", "sign")[row_of_series],
        boot=boots.of_row,
        log=pl.Series(mean),
        spread=pl.Series(np.sqrt(divide(squares, runs - 1)), nan_to_null=True),
        runs=runs,
    )
    return Boots(
        series.drop("kind"),
        labels.select(BOOT_KEY)[boots.first_rows].with_row_index("boot"),
        values.with_columns(pl.col("log") * pl.col("sign")),
        raw,
    )


def _series(labels: pl.DataFrame, of_series: RowNumbers, least: Floats, most: Floats) -> pl.DataFrame:
    order = pl.col("kind")
    extremes = (
        labels.select("primary", kind=of_series.of_row, least=least, most=most)
        .group_by("kind", maintain_order=True)
        .agg(pl.col("primary").any(), pl.min("least"), pl.max("most"))
    )
    series = (
        labels.select(*SERIES, "unit", "better")[of_series.first_rows]
        .hstack(extremes)
        .sort(order.min().over("host"), order.min().over("workload"), ~pl.col("primary"), order)
        .with_row_index("series")
    )
    step = np.minimum(_last_place(series["least"].to_numpy()), _last_place(series["most"].to_numpy()))
    counts = pl.col("primary") & (pl.col("workload") != CONTROL)
    return series.drop("least", "most").with_columns(
        position=pl.int_range(pl.len()).over("host"),
        sign=pl.when(pl.col("better") == "lower").then(-1.0).otherwise(1.0),
        # Workloads weigh equally in a geometric mean, however many primary metrics they have.
        weight=(counts / counts.sum().over("host", "workload")).fill_nan(0),
        step=step,
    )


def _last_place(values: Floats) -> Floats:
    """Returns the last decimal place in use: 1 for 4200 and 0.01 for 4.25."""
    place = values * 10.0**-_MOST_DECIMALS
    small = np.minimum(values, 10.0**_MOST_DECIMALS)
    for decimals in range(_MOST_DECIMALS, -1, -1):
        place = np.where(np.round(small, decimals) == small, 10.0**-decimals, place)
    return place


_CELLS_IN_A_BATCH = 100_000


@dataclass(frozen=True)
class Batch:
    values: Floats
    """Signed log values by host, series, row and slot. NaN where there is no boot."""
    is_round: Flags
    """Says by host and row whether the row is a round. Other rows pack boots that were alone in one."""
    series: Integers
    """The row of Boots.series for each host and series."""
    configs: Integers
    """The place in the list of configs for each host and slot."""
    boots: Integers
    """The rows of Boots.values that are in this batch."""
    cells: tuple[Integers, ...]
    """Where in `values` each row of `boots` lies."""
    parts: Parts | None

    @property
    def in_rounds(self) -> Floats:
        return np.where(self.is_round[:, None, :, None], self.values, np.nan)


def batches(boots: Boots, configs: Sequence[str], baseline: str) -> Iterator[Batch]:
    """Yields hosts of one shape together. On a host that has the baseline, that is in slot 0."""
    of_host = boots.series.group_by("host").agg(first=pl.min("series"), count=pl.len())
    places = _places(boots.labels, configs, baseline).join(of_host, "host", maintain_order="left")
    shape = ("count", "rows", "slots")
    cells = pl.col("count").cast(pl.Int64) * pl.col("slots") * pl.max_horizontal("rows", "slots")
    hosts_in_a_batch = (_CELLS_IN_A_BATCH // cells).clip(1)
    number = pl.col("host_number").rank("dense").over(shape).cast(pl.Int64) - 1
    places = places.with_columns(part=number // hosts_in_a_batch, layer=number % hosts_in_a_batch)
    values = boots.values.select(
        "boot",
        "position",
        "log",
        batch=number_rows(places.select(*shape, "part")).of_row[boots.values["boot"].to_numpy()],
    )
    parts = places.partition_by(*shape, "part"), values.with_row_index("index").partition_by("batch")
    for its_places, its_values in zip(*parts, strict=True):
        yield _batch(its_places, its_values)


def _places(labels: pl.DataFrame, configs: Sequence[str], baseline: str) -> pl.DataFrame:
    """Returns each boot's row and slot on its host."""
    in_round = ("host", "sweep", "group", "round")
    number = pl.col("config").replace_strict(configs, range(len(configs)), return_dtype=pl.Int64)
    turn = pl.when(pl.col("config") == baseline).then(-1).otherwise("config_number")
    is_round, order = pl.col("is_round"), pl.col("boot")
    return (
        with_looks(labels)
        .with_columns(config_number=number, is_round=pl.len().over(in_round) > 1)
        .with_columns(host_number=order.min().over("host"), turn=turn, start=order.min().over(in_round))
        .with_columns(
            slot=_rank_on_host("turn"),
            shared=_rank_on_host("start", where=is_round),
            alone=(~is_round).cum_sum().over("host", "config", "extension").cast(pl.Int64),
        )
        # A row holds the boots of one extension.
        .with_columns(alone=pl.col("alone") + pl.col("extension") * labels.height)
        .with_columns(alone=_rank_on_host("alone", where=~is_round) + 1)
        .with_columns(
            row=pl.coalesce("shared", pl.col("shared").max().over("host").fill_null(-1) + pl.col("alone"))
        )
        .with_columns(rows=pl.col("row").max().over("host") + 1, slots=pl.col("slot").max().over("host") + 1)
        .drop("turn", "start", "shared", "alone")
    )


def _rank_on_host(column: str, where: pl.Expr | bool = True) -> pl.Expr:
    return pl.when(where).then(column).rank("dense").over("host").cast(pl.Int64) - 1


def _batch(places: pl.DataFrame, logs: pl.DataFrame) -> Batch:
    host, row, slot = (places[name].to_numpy() for name in ("layer", "row", "slot"))
    hosts, (count, rows, slots) = host.max() + 1, places.select("count", "rows", "slots").row(0)
    is_round = np.zeros((hosts, rows), dtype=bool)
    is_round[host, row] = places["is_round"].to_numpy()
    configs = np.zeros((hosts, slots), dtype=np.int64)
    configs[host, slot] = places["config_number"].to_numpy()
    first = np.zeros(hosts, dtype=np.int64)
    first[host] = places["first"].to_numpy()
    series = first[:, None] + np.arange(count)

    place = np.searchsorted(places["boot"].to_numpy(), logs["boot"].to_numpy())
    cells = (host[place], logs["position"].to_numpy(), row[place], slot[place])
    values = np.full((hosts, count, rows, slots), np.nan)
    values[cells] = logs["log"].to_numpy()
    parts = parts_of(places, hosts, rows, slots)
    return Batch(values, is_round, series, configs, logs["index"].to_numpy(), cells, parts)
