"""Each config against itself in an older source, and the change in its cost.

Two sources share no rounds, so a value moves with whatever else differed between them. A cost is a ratio
within one source, from which such drift cancels.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from bootmatrix.analysis.arrays import FLAT, divide
from bootmatrix.analysis.boots import SERIES, Boots, reduce_to_boots
from bootmatrix.analysis.caveats import guest_warnings
from bootmatrix.analysis.confounds import Confounds, describe_hosts
from bootmatrix.analysis.contrasts import VERDICTS, Contrasts, Pairs, judge
from bootmatrix.analysis.failures import Failures
from bootmatrix.analysis.hidden_costs import without_zero_costs
from bootmatrix.analysis.looks import LEVEL
from bootmatrix.analysis.model import DEFAULT_MARGIN, Comparison, Failure, Host
from bootmatrix.analysis.notices import listed
from bootmatrix.analysis.rounding import rounding
from bootmatrix.analysis.selection import require_known
from bootmatrix.analysis.statistics import Question, tabulate
from bootmatrix.mitigations.differences import all_differences
from bootmatrix.results.combine import combine, renamed, with_id
from bootmatrix.results.dataset import Dataset
from bootmatrix.results.pts.reader import keep_versions_apart
from bootmatrix.results.records import BootRecord
from bootmatrix.results.remarks import Exclusion
from bootmatrix.util.errors import InputError

_KEY = ("host", "config", "workload", "metric")


@dataclass(slots=True, unsafe_hash=True)
class Difference(Comparison):
    """`value` is the new source's and `baseline_value` the old one's. For a cost both are ratios."""

    kind: Literal["value", "cost"]


@dataclass(frozen=True)
class StateChange:
    host: str
    configs: tuple[str, ...]
    what: str
    old: str
    new: str


@dataclass(frozen=True)
class Diff:
    old: str
    new: str
    baseline: str
    hosts: list[Host]
    differences: list[Difference]
    states: list[StateChange]
    failures: list[Failure]
    """What a config lost more often than in the old source."""
    exclusions: list[Exclusion]
    warnings: list[str]


def diff(old: Dataset, new: Dataset, baseline: str | None = None, margin: float = DEFAULT_MARGIN) -> Diff:
    if old.samples.height and old.samples.equals(new.samples):
        raise InputError(
            f"OLD and NEW are the same sweep, {old.sweep_id}. A folder of sweeps stands for its newest, "
            "so name the older sweep's own folder."
        )
    old, new = keep_versions_apart([old, new])
    new, notes = _under_old_names(old, new)
    shared = [config for config in old.configs if config in new.configs]
    require_known("config", [baseline] if baseline else [], shared)
    baseline = baseline or next((one.baseline for one in (old, new) if one.baseline in shared), "")
    if not baseline and len(shared) > 1:
        notes.append("no cost was compared, since the sources share no baseline. Name one with --baseline")

    both = combine([_marked(old, "OLD"), _marked(new, "NEW")], rename=True)
    samples = without_zero_costs(both.samples)
    boots = reduce_to_boots(samples)
    values = _levels(boots)
    if not (table := _joined(values, "value", _with_mark(values, "OLD"), _with_mark(values, "NEW"))).height:
        raise InputError(_nothing_shared(old, new))
    if baseline:
        costs = (_costs(samples, both.configs, f"{mark} {baseline}") for mark in ("OLD", "NEW"))
        table = pl.concat([table, _joined(values, "cost", *costs)])

    lost = Failures(both, samples, boots).against([f"OLD {config}" for config in shared])
    failures = [
        replace(one, config=one.config[4:], baseline=old.sweep_id)
        for one in lost
        if one.config == f"NEW {one.baseline[4:]}"
    ]
    compared = set(table["host"])
    hosts = [one for one in describe_hosts(both, boots, Confounds(both), "") if one.name in compared]
    place = pl.col("config").replace_strict(shared, range(len(shared)))
    by_host = table.sort(place, "series").partition_by("host", "kind", as_dict=True)
    differences = [
        _after_failures(one, failures)
        for host in hosts
        for kind in ("value", "cost")
        if (host.name, kind) in by_host
        for one in _judged(by_host[host.name, kind], baseline, margin)
    ]
    warnings = [*guest_warnings(hosts), *notes, *both.warnings, *_one_sided(values)]
    states = list(_state_changes(old, new))
    found = (hosts, differences, states, failures, [*old.exclusions, *new.exclusions], warnings)
    return Diff(old.sweep_id, new.sweep_id, baseline, *found)


def _under_old_names(old: Dataset, new: Dataset) -> tuple[Dataset, list[str]]:
    """Another tool's file is one config that is named after the file, so two such are taken for one."""
    if len(old.configs) > 1 or len(new.configs) > 1 or old.configs == new.configs:
        return new, []
    note = f"{new.baseline} is taken for {old.baseline}, as each source has only that config"
    return _with_configs(new, {new.baseline: old.baseline}), [note]


def _marked(source: Dataset, mark: str) -> Dataset:
    """Keeps the two sources' configs apart in one dataset, in which one clock's tick holds for both."""
    return with_id(_with_configs(source, {config: f"{mark} {config}" for config in source.configs}), mark)


def _with_configs(source: Dataset, names: dict[str, str]) -> Dataset:
    hosts = {*source.samples["host"].unique(), *(host for sweep in source.sweeps for host in sweep.hosts)}
    found = renamed(source, {(host, config): name for host in hosts for config, name in names.items()})
    return replace(found, configs=list(names.values()), baseline=names[source.baseline])


def _with_mark(table: pl.DataFrame, mark: str) -> pl.DataFrame:
    config = pl.col("config")
    return table.filter(config.str.starts_with(mark)).with_columns(config.str.slice(len(mark) + 1))


def _levels(boots: Boots) -> pl.DataFrame:
    """Returns each config's mean log value, with its error."""
    rounded, log = rounding(boots), pl.col("log")
    sides = boots.values.with_columns(bias=rounded.bias, least=rounded.variance).group_by(
        "series", *_KEY, "primary", "unit", "sign", maintain_order=True
    )
    return sides.agg(
        effect=log.mean(),
        error=(log.var().clip(pl.first("least")) / pl.len()).sqrt(),
        df=pl.len().cast(pl.Float64) - 1,
        bias=pl.first("bias"),
        boots=pl.len().cast(pl.Int64),
    )


def _costs(samples: pl.DataFrame, configs: list[str], baseline: str) -> pl.DataFrame:
    """Returns the log ratios to the baseline within its own source, as `compare` works them out."""
    mark = baseline[:3]
    boots = reduce_to_boots(samples.filter(sweep=mark))
    found = tabulate(boots, Question(configs, baseline, {}, DEFAULT_MARGIN, all_pairs=False)).comparisons
    if found.is_empty():
        return _with_mark(_levels(boots), mark).clear()
    named = found.filter(baseline=baseline).join(boots.series.select("series", *SERIES), "series")
    return _with_mark(named.with_columns(effect=pl.col("ratio").log()), mark)


def _joined(levels: pl.DataFrame, kind: str, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    figures = (*_KEY, "effect", "error", "df", "bias", "boots")
    return (
        _with_mark(levels, "OLD")
        .select(*_KEY, "series", "primary", "unit", "sign", kind=pl.lit(kind))
        .join(old.select(figures), _KEY)
        .join(new.select(figures), _KEY, suffix="_new")
    )


def _judged(table: pl.DataFrame, baseline: str, margin: float) -> Iterator[Difference]:
    """Judges one host's results of one kind as one family, so that false verdicts stay few for the host."""

    def sides(name: str) -> np.ndarray:
        return table.select(name, f"{name}_new").to_numpy().T[:, None, :, None]

    effects, variances, boots = sides("effect"), sides("error").clip(FLAT) ** 2, sides("boots")
    df = divide(variances.sum(0) ** 2, divide(variances**2, sides("df")).sum(0))
    # Drift moves readings across a coarse clock's ticks, so the rounding of the two sides does not cancel.
    error = np.sqrt(variances.sum(0)) + sides("bias").sum(0) / 2
    no, effect = np.zeros(error.shape, dtype=bool), effects[1] - effects[0]
    contrasts = Contrasts(effect, error, df, error * np.nan, no, boots[1], boots[0], no, np.zeros(no.shape))
    found = judge(contrasts, Pairs.among(2, [0]), margin, table["primary"].to_numpy()[None, :, None])
    ends = {"low": found.low, "high": found.high, "ratio": effect}
    columns = {name: np.exp(logs.ravel().clip(-700, 700)) for name, logs in ends.items()}
    columns |= {"p_value": found.p_value.ravel(), "verdict": found.verdict.ravel()}
    for row in table.hstack(pl.DataFrame(columns, nan_to_null=True)).iter_rows(named=True):
        sign = row["sign"] if row["kind"] == "value" else 1
        yield Difference(
            **{name: row[name] for name in (*_KEY, *ends, "p_value", "primary", "unit", "kind")},
            baseline=baseline,
            verdict=VERDICTS[row["verdict"]],
            paired=False,
            boots=row["boots_new"],
            baseline_boots=row["boots"],
            confidence=1 - LEVEL,
            detectable=None,
            rounds_needed=None,
            reason="one boot gives no measure of the noise" if row["low"] is None else None,
            better="higher" if row["sign"] > 0 else "lower",
            value=float(np.exp(sign * row["effect_new"])),
            baseline_value=float(np.exp(sign * row["effect"])),
        )


def _after_failures(one: Difference, failures: list[Failure]) -> Difference:
    """A config that now crashes is not praised on the strength of its surviving boots."""
    for lost in failures if one.verdict != "slower" else ():
        is_about = (lost.host, lost.config) == (one.host, one.config) and lost.workload in ("", one.workload)
        if is_about and lost.crashed and lost.metric in ("", one.metric):
            return replace(one, verdict="inconclusive", reason=lost.summary)
    return one


def _one_sided(levels: pl.DataFrame) -> Iterator[str]:
    """Names what only one source has, by the largest part that the other lacks."""
    for mark, other in (("OLD", "NEW"), ("NEW", "OLD")):
        ours, theirs = (_with_mark(levels, side).filter("primary") for side in (mark, other))
        lacking: list[str] = []
        for key in (["host"], ["config"], ["workload"], ["host", "config"], ["host", "config", "workload"]):
            lacking += map(" ".join, ours.join(theirs, key, "anti").select(key).unique().sort(key).rows())
            ours = ours.join(theirs, key, "semi")
        if lacking:
            yield f"only {mark} has results of {listed(lacking)}"


def _nothing_shared(old: Dataset, new: Dataset) -> str:
    for key in _KEY:
        ours, theirs = (one.samples[key].unique(maintain_order=True).to_list() for one in (old, new))
        if not set(ours) & set(theirs):
            has = f"OLD has {listed(ours) or 'none'}, and NEW has {listed(theirs) or 'none'}"
            return f"The sources share no {key}: {has}. `bootmatrix compare OLD NEW` compares unlike configs."
    return "No config has results of one workload on one host in both sources. Name two sweeps that do."


def _state_changes(old: Dataset, new: Dataset) -> Iterator[StateChange]:
    configs: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    now = _last_boots(new)
    for (host, config), (then, old_tools) in _last_boots(old).items():
        if (host, config) not in now:
            continue
        boot, tools = now[host, config]
        found = {
            "what the config asks for": (then.requested.text or "nothing", boot.requested.text or "nothing")
        }
        if then.observed and boot.observed:
            found |= all_differences(then.observed, boot.observed)
        found |= {f"{name}'s tool": (old_tools[name], tools[name]) for name in old_tools if name in tools}
        for what, (before, after) in found.items():
            if before != after:
                configs[host, what, before, after].append(config)
    return (StateChange(host, tuple(names), *change) for (host, *change), names in configs.items())


def _last_boots(source: Dataset) -> dict[tuple[str, str], tuple[BootRecord, dict[str, str]]]:
    """Returns the last good boot of each host and config, with the versions of its workloads' tools."""
    found = {}
    for sweep in source.sweeps:
        for boot in sorted(sweep.boots, key=lambda boot: source.configs.index(boot.config)):
            if boot.outcome == "ok":
                own = {name: each.tool_version for name, each in boot.workloads.items() if each.tool_version}
                found[boot.host, boot.config] = boot, sweep.hosts[boot.host].tool_versions | own
    return found
