"""One sweep as a level for each series: a config's value, and its cost against the baseline."""

import polars as pl

from bootmatrix.analysis.boots import reduce_to_boots
from bootmatrix.analysis.costs import countable
from bootmatrix.results.dataset import Dataset

SERIES_OF_NIGHTS = ("host", "config", "workload", "metric", "kind")

_METRIC = ("host", "workload", "metric")
_OF_CONFIG = (*_METRIC, "config")
_ROUND = (*_METRIC, "group", "round")


def sweep_levels(sweep: Dataset) -> pl.DataFrame:
    """A row for each series, with its description and all that `steps.Nights` holds but `updated`."""
    reduced = reduce_to_boots(countable(sweep.samples))
    boots = reduced.values.lazy().select(*_ROUND, "config", "log")
    values = _summary(boots)
    levels = pl.concat(
        [
            values.with_columns(kind=pl.lit("value"), baseline=pl.lit("")),
            _costs(boots, values, sweep.baseline).with_columns(
                kind=pl.lit("cost"), baseline=pl.lit(sweep.baseline)
            ),
        ]
    )
    typical = (pl.col("typical") * pl.col("sign")).exp()
    df = pl.col("boots") - 1
    return (
        levels.join(values.select(*_OF_CONFIG, typical="level"), _OF_CONFIG)
        .join(reduced.series.lazy(), _METRIC)
        .select(
            *(*SERIES_OF_NIGHTS, "baseline", "unit", "better", "primary", "level", "boots"),
            # The divisor is the median of such a variance, after Wilson and Hilferty.
            boot_variance=pl.when(df > 0).then(pl.col("variance") / (1 - 2 / (9 * df)) ** 3),
            rounding_variance=(pl.col("step") / typical) ** 2 / 12,
            tests=pl.len().over("host", "config"),
        )
        .collect()
    )


def _summary(boots: pl.LazyFrame) -> pl.LazyFrame:
    log = pl.col("log")
    return boots.group_by(_OF_CONFIG).agg(
        level=log.mean(), boots=pl.len().cast(pl.Float64), variance=log.var()
    )


def _costs(boots: pl.LazyFrame, values: pl.LazyFrame, baseline: str) -> pl.LazyFrame:
    """Inside rounds, so that drift cancels. A config that shares none with the baseline is taken unpaired."""

    def beside_baseline(table: pl.LazyFrame, on: tuple[str, ...]) -> pl.LazyFrame:
        is_baseline = pl.col("config") == baseline
        return table.filter(~is_baseline).join(table.filter(is_baseline), on, suffix="_of_baseline")

    paired = _summary(
        beside_baseline(boots, _ROUND).with_columns(log=pl.col("log") - pl.col("log_of_baseline"))
    )
    unpaired = beside_baseline(values, _METRIC).select(
        *_OF_CONFIG,
        level=pl.col("level") - pl.col("level_of_baseline"),
        boots=pl.min_horizontal("boots", "boots_of_baseline"),
        variance=pl.col("variance") + pl.col("variance_of_baseline"),
    )
    return pl.concat([paired, unpaired.join(paired, _OF_CONFIG, how="anti")])
