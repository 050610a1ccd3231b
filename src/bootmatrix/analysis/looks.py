"""The parts of a sweep that was extended. Each is another time, and most are another look at the data."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from bootmatrix.analysis.arrays import Flags, Floats, Integers
from bootmatrix.analysis.notices import Notice, listed
from bootmatrix.results.dataset import EXTENSION

LEVEL = 0.05
_FURTHER_LOOKS = 0.02
"""All further looks together add at most this to the chance of a false verdict, however many there are."""


def level_at(look: Integers) -> Floats:
    """Returns 5% for a sweep as it was planned, then 1%, 0.33%, 0.17% and so on."""
    return np.where(look == 0, LEVEL, _FURTHER_LOOKS / (look * (look + 1)).clip(1))


@dataclass(frozen=True)
class Looks:
    """The levels of one batch's results. The axes are host, metric or index, and pair."""

    level: Floats
    next_level: Floats
    """One more extension would be judged at this level."""


FIRST_LOOK = Looks(level_at(np.array(0)), level_at(np.array(1)))


@dataclass(frozen=True)
class Parts:
    rows: Flags
    """Says by host, part and row whether the row is of that part."""
    sweep: Integers
    """This and the looks are by host and slot."""
    first_look: Integers
    last_look: Integers

    def looks(self, config: Integers, baseline: Integers) -> Looks:
        """A pair pays for the last look that had news of it, so a new config leaves the others' level."""
        first, last = self.first_look[:, None], self.last_look[:, None]
        look = np.maximum(
            np.minimum(last[..., config], last[..., baseline]),
            np.maximum(first[..., config], first[..., baseline]),
        )
        # Configs of two sweeps share no part, so whatever either gained is news.
        apart = (self.sweep[:, config] != self.sweep[:, baseline])[:, None]
        look = np.where(apart, np.maximum(last[..., config], last[..., baseline]), look)
        return Looks(level_at(look), level_at(last.max(-1, keepdims=True) + 1))


def with_looks(labels: pl.DataFrame) -> pl.DataFrame:
    """Adds each boot's `extension` and `look`, which are 0 in a sweep as it was planned.

    A part is a look if it adds to a comparison, and the parts up to it can give a verdict. So a first round
    alone costs nothing, and neither does a retry that fails again.
    """
    labels = labels.with_columns(extension=EXTENSION, look=pl.lit(0, pl.Int64))
    if not labels["extension"].max():
        return labels
    sweep, part = ("host", "sweep"), ("host", "sweep", "extension")
    counts = labels.group_by(*part, "config").len().sort("extension")
    has_two = pl.col("len").cum_sum().over(*sweep, "config") >= 2
    looks = (
        counts.with_columns(reaches_two=has_two & (has_two.cum_sum().over(*sweep, "config") == 1))
        .group_by(part)
        .agg(pl.sum("reaches_two"), configs=pl.len())
        .sort("extension")
        .with_columns(is_look=(pl.col("reaches_two").cum_sum().over(sweep) >= 2) & (pl.col("configs") >= 2))
        .select(*part, look=(pl.col("is_look").cum_sum().over(sweep).cast(pl.Int64) - 1).clip(0))
    )
    return labels.drop("look").join(looks, part, maintain_order="left")


def parts_of(places: pl.DataFrame, hosts: int, rows: int, slots: int) -> Parts | None:
    """`places` has a row for each boot of a batch. Returns None unless one of its sweeps was extended."""
    if not places["extension"].max():
        return None
    host, row, slot, look = (places[name].to_numpy() for name in ("layer", "row", "slot", "look"))
    part, of_sweep = (places[name].rank("dense").to_numpy() - 1 for name in ("extension", "sweep"))
    in_part = np.zeros((hosts, part.max() + 1, rows), dtype=bool)
    in_part[host, part, row] = True
    sweep, first, last = (np.full((hosts, slots), start, dtype=np.int64) for start in (0, look.max(), 0))
    sweep[host, slot] = of_sweep
    np.minimum.at(first, (host, slot), look)
    np.maximum.at(last, (host, slot), look)
    return Parts(in_part, sweep, first, last)


def further_looks(comparisons: pl.DataFrame, baseline: str) -> Iterator[Notice]:
    if comparisons.is_empty():
        return
    wider = comparisons.filter(pl.col("baseline") == baseline, pl.col("confidence") > 1 - LEVEL)
    configs = pl.col("config").unique(maintain_order=True)
    for host, confidence, names in (
        wider.group_by("host", "confidence", maintain_order=True).agg(configs).rows()
    ):
        percent = f"{100 - float(f'{100 * (1 - confidence):.2g}'):.10g}%"
        text = (
            f"the sweep was extended after results could be seen. To allow for that, {listed(names)} "
            f"{'has' if len(names) == 1 else 'have'} {percent} intervals, and a verdict takes more evidence"
        )
        yield Notice(host, text, tuple(names))
