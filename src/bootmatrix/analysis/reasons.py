"""Why a result is inconclusive although its figures may look clear. Survivors lose a good verdict here."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from bootmatrix.analysis.model import AFFECTED, ALL, CONTROL, Failure

_PAIR = ("host", "config", "baseline")
_VERDICT, _REASON = pl.col("verdict"), pl.col("reason")
_INCONCLUSIVE = pl.lit("inconclusive")


def explain_comparisons(
    table: pl.DataFrame, failures: Sequence[Failure], zeros: pl.DataFrame, margin: float
) -> pl.DataFrame:
    """Adds `reason`. `zeros` are the samples that were left out for not being positive."""
    if table.is_empty():
        return table
    table = _without_partial_intervals(table, zeros)
    causes = _causes(failures)
    lost = pl.coalesce(
        _first_cause(table, causes.filter(workload=""), _PAIR),
        _first_cause(table, causes.filter(metric=""), (*_PAIR, "workload")),
    )
    # The control says whether the clock moved, which holds whatever else was lost.
    return _explained(table, pl.when(pl.col("workload") != CONTROL).then(lost), margin, "results")


def explain_geomeans(
    table: pl.DataFrame, failures: Sequence[Failure], indices: Mapping[str, Sequence[str]], margin: float
) -> pl.DataFrame:
    """Adds `reason`. A failure counts against every mean that its workload belongs in."""
    if table.is_empty():
        return table
    causes = _causes(failures).filter(metric="")
    by_index = [causes.with_columns(index=pl.lit(name)) for name in (ALL, AFFECTED)]
    by_index += [
        causes.filter(pl.col("workload").is_in(["", *workloads])).with_columns(index=pl.lit(name))
        for name, workloads in indices.items()
    ]
    lost = _first_cause(table, pl.concat(by_index), (*_PAIR, "index"))
    return _explained(table.with_columns(reason=pl.lit(None, pl.String)), pl.lit(lost), margin, "means")


def _causes(failures: Sequence[Failure]) -> pl.DataFrame:
    rows = [(one.host, one.config, one.baseline, one.workload, one.metric, one.summary) for one in failures]
    return pl.DataFrame(rows, dict.fromkeys((*_PAIR, "workload", "metric", "cause"), pl.String), orient="row")


def _first_cause(table: pl.DataFrame, causes: pl.DataFrame, key: Sequence[str]) -> pl.Series:
    first = causes.unique(key, keep="first", maintain_order=True).select(*key, "cause")
    return table.select(key).join(first, key, "left", maintain_order="left")["cause"]


def _without_partial_intervals(table: pl.DataFrame, zeros: pl.DataFrame) -> pl.DataFrame:
    """The positive values of a count such as errors are no fair sample of it, whichever side has zeros."""
    key = ("host", "workload", "metric")
    causes = zeros.filter(~pl.col("primary")).select(
        *key, "config", baseline="config", cause=pl.format("some values of {} are zero or negative", "config")
    )
    partial = pl.coalesce(_first_cause(table, causes, (*key, side)) for side in ("config", "baseline"))
    is_whole = _REASON.is_null()
    return table.with_columns(reason=partial).with_columns(
        *(pl.when(is_whole).then(name) for name in ("low", "high", "p_value")),
        verdict=pl.when(is_whole).then(_VERDICT).otherwise(_INCONCLUSIVE),
    )


def _explained(table: pl.DataFrame, lost: pl.Expr, margin: float, noun: str) -> pl.DataFrame:
    is_coarse = pl.col("flat") | ((pl.col("bias") > np.log1p(margin)) & pl.col("rounds_needed").is_null())
    beyond_rounds = pl.coalesce(
        pl.when(_VERDICT != "slower").then(lost),
        _REASON,
        pl.when(_VERDICT == _INCONCLUSIVE, is_coarse).then(pl.lit("the readings are too coarse to tell")),
    )
    looks_clear = (_VERDICT == _INCONCLUSIVE) & ((pl.col("low") > 1) | (pl.col("high") < 1))
    chance = pl.format(f"may be chance among this host's {{}} {noun}", pl.len().over("host", "baseline"))
    stands = _REASON.is_null()
    return table.with_columns(reason=beyond_rounds).with_columns(
        *(pl.when(stands).then(name) for name in ("detectable", "rounds_needed")),
        verdict=pl.when(stands).then(_VERDICT).otherwise(_INCONCLUSIVE),
        reason=pl.coalesce(_REASON, pl.when(looks_clear).then(chance)),
    )
