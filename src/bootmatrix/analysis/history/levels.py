"""Each sweep as a level for each series: a config's value, and its cost against the baseline.

A zero has no logarithm, so the nights on which a workload did no work are followed apart.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import polars as pl

from bootmatrix.analysis.boots import Boots, reduce_to_boots
from bootmatrix.analysis.hidden_costs import without_zero_costs
from bootmatrix.analysis.history.steps import LEAST_NIGHTS
from bootmatrix.results.dataset import EXTENSION, Dataset

SERIES_OF_NIGHTS = ("host", "config", "workload", "metric", "kind")

_NIGHTS_AT_ONCE = 16
"""Most of the time goes into starting a query, and little into its rows."""
_METRIC = ("night", "host", "workload", "metric")
_OF_CONFIG = (*_METRIC, "config")
_ROUND = (*_METRIC, "group", "round")


def history_levels(sweeps: Sequence[Dataset], zeros: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Yields a row for each series and `night`, with its description and all of `Nights` but `updated`.

    `zeros` has each night's working shares.
    """
    nights = [night for night, sweep in enumerate(sweeps) if (sweep.samples["value"] > 0).any()]
    baselines = pl.LazyFrame({"baseline": [sweep.baseline for sweep in sweeps]}).with_row_index("night")
    shares = zeros.lazy().filter(better="higher").select(*_OF_CONFIG, "share")
    for start in range(0, len(nights), _NIGHTS_AT_ONCE):
        # Under a name of its own for each night, a host's nights are reduced together and stay apart.
        samples = pl.concat(
            without_zero_costs(sweeps[night].samples).with_columns(host=f"{night} " + pl.col("host"))
            for night in nights[start : start + _NIGHTS_AT_ONCE]
        )
        yield _levels(reduce_to_boots(samples), baselines, shares)


def _by_night(table: pl.DataFrame) -> pl.LazyFrame:
    parts = pl.col("host").str.splitn(" ", 2).struct
    return table.with_columns(night=parts[0].cast(pl.UInt32), host=parts[1]).lazy()


def _levels(reduced: Boots, baselines: pl.LazyFrame, shares: pl.LazyFrame) -> pl.DataFrame:
    # Runs that did no work slow their night by their share, or else the survivors would speak for it.
    boots = (
        _by_night(reduced.values)
        .join(shares, _OF_CONFIG, "left")
        .select(*_ROUND, "config", log=pl.col("log") + pl.col("share").fill_null(1).log())
    )
    values = _summary(boots)
    levels = pl.concat(
        [
            values.with_columns(paired=False, kind=pl.lit("value"), baseline=pl.lit("")),
            _costs(boots, baselines).with_columns(kind=pl.lit("cost")).join(baselines, "night"),
        ]
    )
    typical = (pl.col("typical") * pl.col("sign")).exp()
    df = pl.col("boots") - 1
    return (
        levels.join(values.select(*_OF_CONFIG, typical="level"), _OF_CONFIG)
        .join(_by_night(reduced.series), _METRIC)
        .select(
            *(
                *SERIES_OF_NIGHTS,
                "night",
                "baseline",
                "unit",
                "better",
                "primary",
                "level",
                "boots",
                "paired",
            ),
            # The divisor is the median of such a variance, after Wilson and Hilferty.
            boot_variance=pl.when(df > 0).then(pl.col("variance") / (1 - 2 / (9 * df)) ** 3),
            boot_squares=(pl.col("variance") * df).fill_null(0),
            rounding_variance=(pl.col("step") / typical) ** 2 / 12,
            tests=pl.len().over("night", "host", "config"),
        )
        .collect()
    )


def _summary(boots: pl.LazyFrame, *by: str) -> pl.LazyFrame:
    log = pl.col("log")
    return boots.group_by(*_OF_CONFIG, *by).agg(
        level=log.mean(), boots=pl.len().cast(pl.Float64), variance=log.var()
    )


def _costs(boots: pl.LazyFrame, baselines: pl.LazyFrame) -> pl.LazyFrame:
    """Takes costs inside rounds, so that drift cancels. A config that shares none is taken unpaired."""

    def beside_baseline(table: pl.LazyFrame, on: tuple[str, ...]) -> pl.LazyFrame:
        is_baseline = pl.col("config") == pl.col("baseline")
        table = table.join(baselines, "night")
        return table.filter(~is_baseline).join(table.filter(is_baseline), on, suffix="_of_baseline")

    paired = _summary(
        beside_baseline(boots, _ROUND).with_columns(log=pl.col("log") - pl.col("log_of_baseline"))
    )
    # The parts of a sweep that was extended can be weeks apart.
    parts = _summary(boots.with_columns(extension=EXTENSION), "extension")
    fewer = pl.min_horizontal("boots", "boots_of_baseline")
    unpaired = (
        beside_baseline(parts, (*_METRIC, "extension"))
        .group_by(_OF_CONFIG)
        .agg(
            level=((pl.col("level") - pl.col("level_of_baseline")) * fewer).sum() / fewer.sum(),
            boots=fewer.sum(),
            variance=(pl.col("variance") + pl.col("variance_of_baseline")).mean(),
        )
    )
    return pl.concat(
        [
            paired.with_columns(paired=True),
            unpaired.join(paired, _OF_CONFIG, how="anti").with_columns(paired=False),
        ]
    )


METRIC_OF_CONFIG = ("host", "config", "workload", "metric")

_NO_ZEROS = pl.DataFrame(
    schema=dict.fromkeys((*METRIC_OF_CONFIG, "better"), pl.String) | {"share": pl.Float64}
)


def working_shares(sweep: Dataset) -> pl.DataFrame:
    """Returns a row for each metric of a config that has a zero, with its `share` of values above zero."""
    if not (sweep.samples["value"] <= 0).any():
        return _NO_ZEROS
    return (
        without_zero_costs(sweep.samples)
        .group_by(METRIC_OF_CONFIG)
        .agg(pl.first("better"), share=(pl.col("value") > 0).mean())
        .filter(pl.col("share") < 1)
    )


def zero_warnings(zeros: pl.DataFrame, sweeps: Sequence[Dataset]) -> Iterator[str]:
    """`zeros` has the working shares of each of `sweeps`, under its place `night`."""
    of_metrics = zeros.group_by(METRIC_OF_CONFIG).agg(pl.col("night").sort()).sort(METRIC_OF_CONFIG)
    for host, config, workload, metric, nights in of_metrics.iter_rows():
        first, last = sweeps[nights[0]].sweep_id, sweeps[nights[-1]].sweep_id
        when = first if len(nights) == 1 else f"{len(nights)} sweeps, from {first} to {last}"
        yield f"{host}: {config}: {workload} {metric} was zero or negative in {when}"


def stops(working: Sequence[int], idle: set[int]) -> Iterator[tuple[int, int]]:
    """Yields where work gives way to lasting zeros: its last place in `working`, and the first idle night."""
    for place, (last, following) in enumerate(pairwise([*working, math.inf])):
        between = sorted(night for night in idle if last < night < following)
        if place + 1 >= LEAST_NIGHTS and len(between) >= LEAST_NIGHTS:
            yield place, between[0]
