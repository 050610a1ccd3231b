"""Which workloads are known precisely enough. Only the width of an interval counts, never where it lies."""

from collections.abc import Sequence

import polars as pl

from bootmatrix.analysis.boots import reduce_to_boots
from bootmatrix.analysis.model import CONTROL, DEFAULT_MARGIN
from bootmatrix.analysis.tables import Question, tabulate


def half_widths(samples: pl.DataFrame, configs: Sequence[str], baseline: str) -> pl.DataFrame:
    """By host and workload, `width`: the most that an interval of its primary metric reaches from its ratio.

    It is a fraction, and infinite where a config has too few boots for an interval.
    """
    boots = reduce_to_boots(samples.filter("primary", pl.col("workload") != CONTROL))
    found = tabulate(boots, Question(configs, baseline, {}, DEFAULT_MARGIN, all_pairs=False)).comparisons
    if found.is_empty():
        return pl.DataFrame(schema={"host": pl.String, "workload": pl.String, "width": pl.Float64})
    width = (pl.col("high") / pl.col("ratio") - 1).fill_null(float("inf"))
    # More rounds of the very same readings would tell nothing, and the comparison warns of their clock.
    width = pl.when("flat").then(0).otherwise(width)
    named = found.join(boots.series.select("series", "host", "workload"), "series")
    return named.group_by("host", "workload").agg(width=width.max())
