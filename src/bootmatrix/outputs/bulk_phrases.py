"""The phrases of many comparisons at once. Rows that round alike read alike, so one of them is worded."""

from collections.abc import Callable

import polars as pl

from bootmatrix.analysis.model import Comparison, Comparisons
from bootmatrix.outputs import phrases

_ROW = pl.int_range(pl.len(), dtype=pl.Int64)
_RATIO, _LOW, _HIGH, _VERDICT = map(pl.col, ("ratio", "low", "high", "verdict"))


def worded(comparisons: Comparisons) -> pl.DataFrame:
    """The columns of the comparisons, with both values as text, and `size`, `interval` and `next_step`."""
    is_ordinary = _RATIO.is_between(1 / phrases.FACTOR_FROM, phrases.FACTOR_FROM, closed="none")
    # Multiples are rounded in other ways, and are rare enough to be worded one by one.
    is_unusual = ~is_ordinary | (_HIGH >= phrases.FACTOR_FROM)
    alone = pl.when(is_unusual).then(_ROW)
    seen = pl.col("detectable")
    outlook = pl.when(_VERDICT == "inconclusive").then(
        pl.struct(
            "rounds_needed",
            seen=_percent(seen),
            alone=pl.when(seen + 1 >= phrases.FACTOR_FROM).then(_ROW),
            reason="reason",
            is_single=pl.min_horizontal("boots", "baseline_boots") < 2,
        )
    )
    return comparisons.columns.with_columns(
        *(_numbers(comparisons.columns[name]) for name in ("value", "baseline_value")),
        size=_once(comparisons, lambda one: phrases.result(one)[0], alone, _VERDICT, _percent(_RATIO - 1)),
        # Few pairs of ends repeat, but each end does.
        interval=pl.when(is_unusual | _LOW.is_null())
        .then(_once(comparisons, phrases.interval, alone, _LOW.is_null()))
        .otherwise(pl.format("{} to {}", *(_changes(comparisons.columns[end]) for end in ("low", "high")))),
        next_step=_once(comparisons, phrases.next_step, outlook),
    )


def _once(comparisons: Comparisons, word: Callable[[Comparison], str], *key: pl.Expr) -> pl.Series:
    keys = {str(number): part for number, part in enumerate(key)}
    first = comparisons.columns.select(**keys, row=_ROW).select(pl.min("row").over(*keys))["row"]
    examples = first.unique()
    return first.replace_strict(examples, [word(one) for one in comparisons.take(examples)])


def _changes(ratios: pl.Series) -> pl.Series:
    """Each as a percentage with its sign."""
    keyed = pl.DataFrame({"change": ratios - 1}).with_columns(key=_percent(pl.col("change")))
    examples = keyed.drop_nulls().unique("key")
    texts = pl.Series([phrases.percent(one, "+") for one in examples["change"]], dtype=pl.String)
    return keyed["key"].replace_strict(examples["key"], texts, default=None, return_dtype=pl.String)


def _percent(fraction: pl.Expr) -> pl.Expr:
    """Equal where `phrases.percent` is."""
    size = fraction.abs()
    scale = (
        pl.when(size < phrases.TENTHS_FROM)
        .then(10_000)
        .when(size < phrases.WHOLE_FROM)
        .then(1000)
        .otherwise(100)
    )
    return (fraction * scale).round(mode="half_to_even") / scale + 0.0


def _numbers(values: pl.Series) -> pl.Series:
    """Ordinary values are rounded here, unless that is a close call. Those below a million are then done."""
    value = pl.col(values.name)
    scale = (
        pl.when(value < 10).then(1000).when(value < 100).then(100).when(value < 1000).then(10).otherwise(1)
    )
    steps = (value * scale).round()
    is_safe = value.is_between(1, 1e9) & ((value * scale - steps).abs() < 0.499)
    near = values.to_frame().select(pl.when(is_safe).then(steps / scale).otherwise(value), is_safe=is_safe)
    digits = value.cast(pl.String).str.strip_suffix(".0")
    is_done = pl.col("is_safe") & (value < 1e6)
    others = near.filter(~is_done).to_series().unique()
    texts = pl.Series([phrases.number(one) for one in others.to_list()], dtype=pl.String)
    return (
        near.with_columns(digits=digits)
        .select(
            pl.when(~is_done)
            .then(value.replace_strict(others, texts, default=None, return_dtype=pl.String))
            .when(value < 1000)
            .then("digits")
            .otherwise(pl.col("digits").str.head(-3) + "," + pl.col("digits").str.tail(3))
            .alias(values.name)
        )
        .to_series()
    )
