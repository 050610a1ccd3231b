"""What a config lost, and the verdicts that this costs it. Its surviving boots may flatter it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from bootmatrix.analysis.boots import Boots
from bootmatrix.analysis.model import AFFECTED, ALL, CONTROL, Failure
from bootmatrix.results.dataset import BOOT_KEY, Dataset, Sweep
from bootmatrix.results.pts.reader import kept_apart

_WHOLE_BOOT = ("", "")
_ROUND = ("sweep", "group", "host", "round")
NO_WORK = "its result was zero or negative"
_NO_SAMPLES = "it has no samples"


@dataclass
class _Tally:
    tried: int = 0
    causes: list[str] = field(default_factory=list)
    """There is a cause for each boot that was lost."""
    rejected: int = 0

    @property
    def share(self) -> float:
        return len(self.causes) / max(self.tried, 1)

    @property
    def crashed_share(self) -> float:
        return (len(self.causes) - self.rejected) / max(self.tried, 1)


class Failures:
    """Counts lost boots and workloads. `samples` lack hidden costs that read zero, which is no failure."""

    def __init__(self, dataset: Dataset, samples: pl.DataFrame, boots: Boots) -> None:
        # The keys are host, then config, then workload and metric.
        self._tallies: dict[str, dict[str, dict[tuple[str, str], _Tally]]] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(_Tally))
        )
        for sweep in dataset.sweeps:
            self._count_recorded(sweep)
        recorded = {(boot.host, boot.config) for sweep in dataset.sweeps for boot in sweep.boots}
        columns = (*BOOT_KEY, "workload", "metric", "primary")
        zeros = samples.filter(pl.col("value") <= 0).filter(pl.col("workload") != CONTROL)
        zeros = zeros.select(*columns, "better").unique(maintain_order=True)
        results = boots.values.select(columns).filter(pl.col("workload") != CONTROL)
        if zeros.height:
            results = pl.concat([results, zeros.select(columns)]).unique(maintain_order=True)
        # A config that ran another version of a profile has lost nothing.
        comparable = results.filter("primary", ~pl.col("workload").is_in(kept_apart(dataset)))
        for host, config, workload, tried, lost in _holes(comparable):
            if (host, config) not in recorded:
                self._tallies[host][config][workload, ""] = _Tally(tried, [_NO_SAMPLES] * lost)
        if zeros.height:
            self._count_zeros(zeros, results)

    def against(self, baselines: list[str]) -> Iterator[Failure]:
        for host, configs in self._tallies.items():
            for config in configs:
                yield from self.of(host, config, baselines)

    def of(self, host: str, config: str, baselines: list[str]) -> Iterator[Failure]:
        """What the baseline lost as often is put down to the host, and is no config's failure."""
        configs = self._tallies.get(host, {})
        for (workload, metric), tally in configs.get(config, {}).items():
            for baseline in baselines if tally.causes else ():
                theirs = configs.get(baseline, {}).get((workload, metric), _Tally())
                crashed = tally.crashed_share > theirs.crashed_share
                if crashed or tally.share > theirs.share:
                    found = (len(tally.causes), tally.tried, tally.causes[0], crashed)
                    yield Failure(host, config, baseline, workload, metric, *found)

    def _count_recorded(self, sweep: Sweep) -> None:
        for boot in (boot for boot in sweep.boots if boot.applies):
            tallies = self._tallies[boot.host][boot.config]
            tallies[_WHOLE_BOOT].tried += 1
            if boot.outcome != "ok":
                tallies[_WHOLE_BOOT].causes.append(boot.cause or boot.outcome)
                tallies[_WHOLE_BOOT].rejected += boot.outcome == "rejected"
                continue
            for planned in sweep.manifest.plan.hosts[boot.host].workloads:
                if planned.name != CONTROL and sweep.hosts[boot.host].was_due(planned.name, boot):
                    tally, record = tallies[planned.name, ""], boot.workloads.get(planned.name)
                    tally.tried += 1
                    if record is None or record.outcome != "ok":
                        tally.causes.append((record.cause or record.outcome) if record else _NO_SAMPLES)

    def _count_zeros(self, zeros: pl.DataFrame, results: pl.DataFrame) -> None:
        """A primary metric stands for its workload. In another, zero fails only where more is better."""
        subject = ("host", "config", "workload", "metric")

        def counted(rows: pl.DataFrame) -> pl.DataFrame:
            rows = rows.with_columns(metric=pl.when("primary").then(pl.lit("")).otherwise("metric"))
            return rows.group_by(subject, maintain_order=True).agg(count=pl.struct(BOOT_KEY).n_unique())

        lost = counted(zeros.filter(pl.col("primary") | (pl.col("better") == "higher")))
        found = lost.join(counted(results), subject, maintain_order="left")
        for host, config, workload, metric, count, measured in found.iter_rows():
            tally = self._tallies[host][config][workload, metric]
            tally.tried = max(tally.tried, measured)
            tally.causes += [NO_WORK] * count


def _holes(results: pl.DataFrame) -> list[tuple[str, str, str, int, int]]:
    """Returns host, config, workload, boots tried and boots lost, for sources that record no failures.

    A boot has lost a workload that another boot of its round has, or that only other configs have.
    """
    sizes = results.group_by(BOOT_KEY).agg(size=pl.col("workload").n_unique())
    of_host = results.group_by("host").agg(most=pl.col("workload").n_unique())
    uneven = sizes.join(of_host, "host").filter(pl.col("size") < pl.col("most"))
    present = results.join(uneven, "host", "semi").select(*BOOT_KEY, "workload").unique(maintain_order=True)
    boots, workloads = (
        present.select(key).unique(maintain_order=True) for key in (BOOT_KEY, ("host", "workload"))
    )
    has_it, subject = pl.col("has_it"), ("host", "config", "workload")
    return (
        boots.join(workloads, "host", maintain_order="left_right")
        .join(present.with_columns(has_it=True), [*BOOT_KEY, "workload"], "left", maintain_order="left")
        .with_columns(has_it.fill_null(False))
        .filter(has_it.any().over(*_ROUND, "workload") | ~has_it.any().over(subject))
        .group_by(subject, maintain_order=True)
        .agg(tried=pl.len(), lost=(~has_it).sum())
        .filter(pl.col("lost") > 0)
        .rows()
    )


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
    # With one boot on a side nothing varies, and more rounds are the remedy.
    is_coarse &= pl.min_horizontal("boots", "baseline_boots") > 1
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
