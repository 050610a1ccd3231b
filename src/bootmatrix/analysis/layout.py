"""Boots as dense arrays, hosts of one shape together, so that the work grows with samples and not hosts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bootmatrix.analysis.arrays import Flags, Floats, Integers
from bootmatrix.analysis.boots import Boots
from bootmatrix.results.labels import kinds

_CELLS_IN_A_BATCH = 100_000


@dataclass(frozen=True)
class Batch:
    values: Floats
    """Signed log values by host, series, row and slot. NaN where there is no boot."""
    is_round: Flags
    """By host and row. The other rows pack boots that shared their round with no other config."""
    series: Integers
    """By host and series: the row of Boots.series."""
    configs: Integers
    """By host and slot: the config's place in the list of configs."""
    boots: Integers
    """The rows of Boots.values that are in this batch."""
    cells: tuple[Integers, ...]
    """Where each of those rows is in `values`."""

    @property
    def in_rounds(self) -> Floats:
        return np.where(self.is_round[:, None, :, None], self.values, np.nan)


def batches(boots: Boots, configs: Sequence[str], baseline: str) -> Iterator[Batch]:
    """On a host that has the baseline, it is in slot 0."""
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
        batch=kinds(places.select(*shape, "part")).of_row[boots.values["boot"].to_numpy()],
    )
    parts = places.partition_by(*shape, "part"), values.with_row_index("index").partition_by("batch")
    for its_places, its_values in zip(*parts, strict=True):
        yield _batch(its_places, its_values)


def _places(labels: pl.DataFrame, configs: Sequence[str], baseline: str) -> pl.DataFrame:
    """Each boot's row and slot on its host."""
    in_round = ("host", "sweep", "group", "round")
    number = pl.col("config").replace_strict(configs, range(len(configs)), return_dtype=pl.Int64)
    turn = pl.when(pl.col("config") == baseline).then(-1).otherwise("config_number")
    is_round, order = pl.col("is_round"), pl.col("boot")
    return (
        labels.with_columns(config_number=number, is_round=pl.len().over(in_round) > 1)
        .with_columns(host_number=order.min().over("host"), turn=turn, start=order.min().over(in_round))
        .with_columns(
            slot=_rank_on_host("turn"),
            shared=_rank_on_host("start", where=is_round),
            alone=(~is_round).cum_sum().over("host", "config").cast(pl.Int64),
        )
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
    return Batch(values, is_round, series, configs, logs["index"].to_numpy(), cells)
