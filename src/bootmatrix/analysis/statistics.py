"""The statistics of every host, as tables with a row for each result."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from bootmatrix.analysis.arrays import Flags, Floats, Integers, count_and_mean, divide, zero_filled
from bootmatrix.analysis.boots import Batch, Boots, batches, reduce_to_boots
from bootmatrix.analysis.contrasts import VERDICTS, Contrasts, Judgement, Pairs, estimate_contrasts, judge
from bootmatrix.analysis.geomeans import Geomeans, Series, geomeans
from bootmatrix.analysis.least_squares import Fit, fit_rounds, outliers
from bootmatrix.analysis.looks import FIRST_LOOK, Looks
from bootmatrix.analysis.model import AFFECTED, ALL, CONTROL, DEFAULT_MARGIN
from bootmatrix.analysis.rounding import Rounding, rounding

_LARGEST_LOG = 700
"""This limit keeps the ends of an absurdly wide interval finite."""


@dataclass(frozen=True)
class Question:
    configs: Sequence[str]
    baseline: str
    indices: Mapping[str, Sequence[str]]
    margin: float
    all_pairs: bool


@dataclass(frozen=True)
class Tables:
    """The columns are named after the fields of the results. `series` is a row of Boots.series."""

    comparisons: pl.DataFrame
    geomeans: pl.DataFrame
    outliers: Flags
    """Says for each row of Boots.values whether it is an outlier."""


def tabulate(boots: Boots, question: Question) -> Tables:
    outlying = np.zeros(boots.values.height, dtype=bool)
    named = memberships(boots.series, question.indices)
    rounded = rounding(boots)

    def of_batch(batch: Batch) -> tuple[pl.DataFrame, pl.DataFrame] | None:
        fit = fit_rounds(batch.in_rounds)
        outlying[batch.boots] = outliers(batch.values, fit)[batch.cells]
        if (slots := batch.configs.shape[1]) == 1:
            return None
        pairs = Pairs.among(slots, range(slots if question.all_pairs else 1))
        host = HostBatch(batch, pairs, boots.series, question)
        levels = count_and_mean(batch.values, axis=-2)[1]
        differences = host.differences(fit, rounded.of_slots(batch))
        judgement = host.judge(differences)
        of_means = Series(batch.values, fit, differences, batch.parts)
        means = geomeans(of_means, host.column("weight"), host.members(named, judgement), pairs)
        return host.comparisons(differences, judgement, levels), host.geomeans(means)

    # numpy keeps to one core, but lets other threads run meanwhile.
    with ThreadPoolExecutor(2) as pool:
        found = list(filter(None, pool.map(of_batch, batches(boots, question.configs, question.baseline))))
    return Tables(_joined([part for part, _ in found]), _joined([part for _, part in found]), outlying)


def memberships(series: pl.DataFrame, indices: Mapping[str, Sequence[str]]) -> Flags:
    """Says for each series and index whether the series belongs to it. ALL comes first."""
    named = [series["workload"].is_in(list(workloads)).to_numpy() for workloads in indices.values()]
    return np.column_stack([np.ones(series.height, dtype=bool), *named])


def _joined(parts: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(parts) if parts else pl.DataFrame()


@dataclass(frozen=True)
class HostBatch:
    """Judges some pairs of one batch, and puts names to the arrays."""

    batch: Batch
    pairs: Pairs
    series: pl.DataFrame
    question: Question

    @property
    def looks(self) -> Looks:
        parts = self.batch.parts
        return parts.looks(self.pairs.config, self.pairs.baseline) if parts else FIRST_LOOK

    @property
    def is_planned(self) -> Flags:
        """Says of each index whether it was chosen before the fact."""
        return np.array([True] * (len(self.question.indices) + 1) + [False])[:, None]

    def differences(self, fit: Fit, rounded: Rounding) -> Contrasts:
        pairs = self.pairs
        found = estimate_contrasts(fit, self.batch.values, pairs, self.batch.parts)
        sides = ((pairs.config, found.boots), (pairs.baseline, found.baseline_boots))
        variance = sum(divide(rounded.variance[..., slot], count) for slot, count in sides)
        bias = rounded.bias[..., pairs.config] + rounded.bias[..., pairs.baseline]
        return found.with_rounding(zero_filled(np.sqrt(variance)), bias)

    def judge(self, differences: Contrasts) -> Judgement:
        primary = self.column("primary")[..., None]
        return judge(differences, self.pairs, self.question.margin, primary, self.looks)

    def members(self, named: Flags, judgement: Judgement) -> Flags:
        """Says by host, index and series what belongs in each mean. AFFECTED comes after those `named`."""
        affected = (judgement.different & (self.pairs.baseline == 0)).any(-1, keepdims=True)
        return np.concatenate([named[self.batch.series], affected], axis=-1).mT

    def column(self, name: str) -> np.ndarray:
        return self.series[name].gather(self.batch.series.ravel()).to_numpy().reshape(self.batch.series.shape)

    def comparisons(self, differences: Contrasts, judgement: Judgement, levels: Floats) -> pl.DataFrame:
        host, position, pair = at = np.nonzero(~np.isnan(differences.effect))
        level, sign = levels[host, position, self.pairs.baseline[pair]], self.column("sign")[host, position]
        return self._estimates(differences, judgement, at).with_columns(
            series=self.batch.series[host, position],
            value=_exp(sign * (level + differences.effect[at])),
            baseline_value=np.exp(sign * level),
        )

    def geomeans(self, means: Geomeans) -> pl.DataFrame:
        host, index, _ = at = np.nonzero(~np.isnan(means.contrasts.effect))
        row, position = np.nonzero(means.selections[host, means.selection[at]])
        names = self.series["workload"].gather(self.batch.series[host[row], position])
        workloads = pl.DataFrame({"row": row, "workloads": names}).unique(maintain_order=True)
        indices = pl.Series([ALL, *self.question.indices, AFFECTED])
        judgement = judge(means.contrasts, self.pairs, self.question.margin, self.is_planned, self.looks)
        return self._estimates(means.contrasts, judgement, at).with_columns(
            workloads.group_by("row", maintain_order=True).agg("workloads")["workloads"],
            host=self.series["host"].gather(self.batch.series[host, 0]),
            index=indices.gather(index),
            index_number=index,
        )

    def _estimates(self, found: Contrasts, judgement: Judgement, at: tuple[Integers, ...]) -> pl.DataFrame:
        host, _, pair = at
        config = self.batch.configs[host, self.pairs.config[pair]]
        baseline = self.batch.configs[host, self.pairs.baseline[pair]]
        names = pl.Series(self.question.configs, dtype=pl.String)
        columns = {
            "config": names.gather(config),
            "baseline": names.gather(baseline),
            "config_number": config,
            "baseline_number": baseline,
            "ratio": _exp(found.effect[at]),
            "low": _exp(judgement.low[at]),
            "high": _exp(judgement.high[at]),
            "verdict": pl.Series(VERDICTS).gather(judgement.verdict[at]),
            "p_value": judgement.p_value[at],
            "paired": found.paired[at],
            "boots": found.boots[at],
            "baseline_boots": found.baseline_boots[at],
            "detectable": _exp(judgement.detectable[at]) - 1,
            "rounds_needed": judgement.rounds_needed[at],
            "confidence": 1 - judgement.level[at],
            "error": found.error[at],
            "df": found.df[at],
            "flat": found.flat[at],
            "bias": found.bias[at],
        }
        return pl.DataFrame(columns, nan_to_null=True).cast({"rounds_needed": pl.Int64})


def _exp(logs: Floats) -> Floats:
    return np.exp(logs.clip(-_LARGEST_LOG, _LARGEST_LOG))


def half_widths(samples: pl.DataFrame, configs: Sequence[str], baseline: str) -> pl.DataFrame:
    """Returns as `width` the furthest that the primary intervals of each host's workload reach from a ratio.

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
