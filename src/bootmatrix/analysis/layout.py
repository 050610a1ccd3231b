"""Boots as dense arrays, hosts of one shape together, so that the work grows with samples and not hosts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bootmatrix.analysis.arrays import Flags, Floats, Integers
from bootmatrix.analysis.boots import Boots

_CELLS_IN_A_BATCH = 500_000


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
    places = _places(boots.values, configs, baseline)
    placed = (
        boots.values.lazy()
        .with_row_index("boot")
        .join(places.lazy(), on=("host", "config", "sweep", "group", "round"))
        .with_columns(
            first=pl.col("series").min().over("host_number"),
            count=pl.col("position").max().over("host_number") + 1,
        )
        .select("boot", "log", "position", "first", "count", *places.columns[5:])
        .collect()
    )
    for alike in _parts(placed, "count", "rows", "slots"):
        count, rows, slots = alike.select("count", "rows", "slots").row(0)
        hosts_in_a_batch = max(1, _CELLS_IN_A_BATCH // (count * slots * max(rows, slots)))
        number = pl.col("host_number").rank("dense").cast(pl.Int64) - 1
        numbered = alike.with_columns(batch=number // hosts_in_a_batch, layer=number % hosts_in_a_batch)
        for part in _parts(numbered, "batch"):
            yield _batch(part, (count, rows, slots))


def _parts(table: pl.DataFrame, *key: str) -> list[pl.DataFrame]:
    """Most labs' hosts are all alike, and partition_by would copy them for nothing."""
    is_whole = table.height and all(table[name].min() == table[name].max() for name in key)
    return [table] if is_whole else table.partition_by(key)


def _places(values: pl.DataFrame, configs: Sequence[str], baseline: str) -> pl.DataFrame:
    """Each boot's row and slot on its host."""
    in_round = ("host", "sweep", "group", "round")
    number = pl.col("config").replace_strict(configs, range(len(configs)), return_dtype=pl.Int64)
    turn = pl.when(pl.col("config") == baseline).then(-1).otherwise("config_number")
    is_round, order = pl.col("is_round"), pl.col("order")
    return (
        values.select("host", "config", "sweep", "group", "round")
        .unique(maintain_order=True)
        .with_row_index("order")
        .with_columns(config_number=number, is_round=pl.len().over(in_round) > 1)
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
        .drop("order", "turn", "start", "shared", "alone")
    )


def _rank_on_host(column: str, where: pl.Expr | bool = True) -> pl.Expr:
    return pl.when(where).then(column).rank("dense").over("host").cast(pl.Int64) - 1


def _batch(part: pl.DataFrame, shape: tuple[int, int, int]) -> Batch:
    host, position, row, slot = (part[name].to_numpy() for name in ("layer", "position", "row", "slot"))
    hosts, (count, rows, slots) = host.max() + 1, shape
    values = np.full((hosts, *shape), np.nan)
    values[host, position, row, slot] = part["log"].to_numpy()
    is_round = np.zeros((hosts, rows), dtype=bool)
    is_round[host, row] = part["is_round"].to_numpy()
    configs = np.zeros((hosts, slots), dtype=np.int64)
    configs[host, slot] = part["config_number"].to_numpy()
    first = np.zeros(hosts, dtype=np.int64)
    first[host] = part["first"].to_numpy()
    series = first[:, None] + np.arange(count)
    return Batch(values, is_round, series, configs, part["boot"].to_numpy(), (host, position, row, slot))
