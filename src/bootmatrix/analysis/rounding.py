"""What a coarse clock does to a config's mean. Its tick is not recorded, so it is told from the readings."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bootmatrix.analysis.arrays import Floats
from bootmatrix.analysis.boots import Batch, Boots
from bootmatrix.results.dataset import number_rows

_FEW = 8
"""With no more distinct readings than this, no two of them need be only one tick apart."""
_MOST_TICKS = 1000
_FEWEST_TICKS = 10
"""The ticks that a reading is taken to span where all are the same, so that nothing tells."""
_PRINTING = 1e-4
"""How far a rate may be from its exact value for having been printed with few digits."""


@dataclass(frozen=True)
class Rounding:
    """The bias and the variance are in log values. Both are zero where the clock is fine."""

    bias: Floats
    """The most that a mean can be off where the readings stick to a tick. More boots do not shrink it."""
    variance: Floats
    """What rounding adds to a boot where the readings move over several ticks, so that it averages out."""

    def of_slots(self, batch: Batch) -> "Rounding":
        """Turns one entry for each row of Boots.values into one for each host, series and slot."""
        host, position, _, slot = batch.cells
        arrays = np.zeros((2, *batch.series.shape, batch.configs.shape[1]))
        arrays[:, host, position, slot] = self.bias[batch.boots], self.variance[batch.boots]
        return Rounding(*arrays)


def rounding(boots: Boots) -> Rounding:
    """Returns an entry for each row of Boots.values."""
    values = boots.values.select(
        "series", "sign", "log", side=number_rows(boots.values.select("series", "config")).of_row
    )
    rows = np.repeat(np.arange(values.height), boots.values["runs"].to_numpy())
    readings = values.select("series", "side")[rows].with_columns(
        value=pl.Series(boots.readings).round_sig_figs(11)
    )
    counts = _coarse(readings).group_by("series", "side", "value").len()
    # Noise of half a tick or more spreads the readings over three values, with no majority for one.
    count = pl.col("len")
    is_stuck = (count.max() > 1) & ((count.len() <= 2) | (2 * count.max() > count.sum()))
    sides = counts.group_by("series", "side").agg(is_stuck=is_stuck)
    ticks = _ticks(counts, sides.filter("is_stuck")["series"])

    level = (pl.col("log").mean().over("side") * pl.col("sign")).exp()
    # A metric of which more is better may be a rate, whose reciprocal has the even steps.
    of_rate = pl.when(pl.col("sign") > 0).then(pl.col("reciprocal_tick") * level)
    tick = pl.max_horizontal(pl.col("tick") / level, of_rate).clip(upper_bound=1)
    coarse = values.with_row_index().join(
        sides.join(ticks, "series"), ["series", "side"], maintain_order="left"
    )
    found = coarse.select(
        bias=pl.when("is_stuck").then(-(1 - tick / 2).log()),
        variance=pl.when(~pl.col("is_stuck")).then(tick**2 / 12),
    )
    arrays = np.zeros((2, values.height))
    arrays[:, coarse["index"].to_numpy()] = found.fill_null(0).to_numpy().T
    return Rounding(*arrays)


def _coarse(readings: pl.DataFrame) -> pl.DataFrame:
    """Returns the readings of the series in which values are few, or repeat often."""
    distinct = pl.col("value").n_unique()
    repeats = 4 * distinct <= 3 * pl.len()
    by_series = readings.group_by("series").agg(is_coarse=repeats | (distinct <= _FEW))
    by_side = readings.group_by("side").agg(pl.first("series"), is_coarse=repeats).drop("side")
    return readings.join(pl.concat([by_series, by_side]).filter("is_coarse"), "series", "semi")


def _ticks(counts: pl.DataFrame, stuck: pl.Series) -> pl.DataFrame:
    """Returns for each series the largest steps of the value and its reciprocal that its readings allow."""
    value = pl.col("value").unique().sort()
    gaps = counts.group_by("series").agg(
        levels=value,
        tick=value.diff().min().fill_null(value.first() / _FEWEST_TICKS),
        reciprocal_tick=(1 / value).diff().abs().min().fill_null(0),
    )
    is_sparse = pl.col("series").is_in(stuck.implode()) & pl.col("levels").list.len().is_between(2, _FEW)
    sparse = gaps.filter(is_sparse)
    common = np.reshape([_common_steps(np.array(levels)) for levels in sparse["levels"].to_list()], (-1, 2))
    refined = sparse.with_columns(
        tick=np.minimum(sparse["tick"].to_numpy(), common[:, 0]),
        reciprocal_tick=np.minimum(sparse["reciprocal_tick"].to_numpy(), common[:, 1]),
    )
    return pl.concat([gaps.filter(~is_sparse), refined]).drop("levels")


def _common_steps(levels: Floats) -> tuple[float, float]:
    """Returns the largest steps of which the sorted readings, and their reciprocals, are whole multiples."""
    if levels[-1] > levels[0] * _MOST_TICKS:
        return float(levels[0] / _MOST_TICKS), float(1 / levels[-1] / _MOST_TICKS)
    places = 10.0 ** np.arange(max(0, np.floor(np.log10(levels[0])) - 2), -13, -1)[:, None]
    is_whole = np.isclose(np.rint(levels / places) * places, levels, rtol=1e-10, atol=0).all(1)
    half_digit = places[is_whole].max(initial=0) / levels / 2

    def step(rising: Floats, slack: Floats) -> float:
        ticks = np.arange(1, _MOST_TICKS + 1)[:, None] * rising / rising[0]
        whole = np.rint(ticks)
        is_near = np.abs(ticks - whole) <= ticks * (slack + slack[0] + _PRINTING)
        fits = is_near.all(1) & (np.diff(whole) > 0).all(1)
        return float(rising[0] / (fits.argmax() + 1 if fits.any() else _MOST_TICKS))

    return step(levels, half_digit), step(1 / levels[::-1], half_digit[::-1])
