"""Warnings about boots that allow less than a full comparison, or that something else disturbed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from bootmatrix.analysis.hidden_costs import IS_HIDDEN_COST
from bootmatrix.analysis.model import CLOCK, CONTROL, Failure, Host
from bootmatrix.analysis.notices import Notice, listed, listed_metrics, listed_rounds
from bootmatrix.results.dataset import Dataset, number_rows

if TYPE_CHECKING:
    from bootmatrix.workloads.record import WorkloadRecord


def guest_warnings(hosts: Sequence[Host]) -> list[str]:
    guests = [host.name for host in hosts if host.simulated]
    if not guests:
        return []
    are = "is a guest" if len(guests) == 1 else "are guests"
    return [f"{listed(guests)} {are} (simulated hardware): these figures are not the costs on bare metal"]


def survivors(failures: Sequence[Failure], series: pl.DataFrame) -> Iterator[Notice]:
    affected = series.filter(pl.col("host").is_in([one.host for one in failures]))
    metrics = {
        (host, workload): names
        for host, workload, names in affected.group_by("host", "workload").agg("metric").iter_rows()
    }
    for one in failures:
        names = [one.metric] if one.metric else metrics.get((one.host, one.workload), [""])
        concerned = tuple((one.workload, name) for name in names) if one.workload else ()
        text = f"{one.summary}, so it cannot be called faster than {one.baseline} or equivalent"
        yield Notice(one.host, text, (one.config,), one.baseline, concerned)


def weak_comparisons(comparisons: pl.DataFrame) -> Iterator[Notice]:
    if comparisons.is_empty():
        return
    single = pl.min_horizontal("boots", "baseline_boots") < 2
    weaknesses = {
        "{config} against {baseline} has one boot on a side{where}, which gives a ratio but no interval. "
        "A verdict needs more rounds, such as 5": single,
        "{config} is compared with {baseline} unpaired{where}: they do not share enough rounds, "
        "so drift between them would look like an effect": ~pl.col("paired") & ~single,
        "{config} against {baseline} shows no noise between boots{where}, "
        "so only how the values were rounded can be allowed for. Measure more work in a run": pl.col("flat")
        & ~IS_HIDDEN_COST,
    }
    pair = ("host", "config", "baseline")
    counted = comparisons.with_columns(total=pl.len().over(pair))
    for template, condition in weaknesses.items():
        weak = counted.filter(condition).group_by(pair, maintain_order=True)
        for host, config, baseline, total, *names in weak.agg(pl.first("total"), "workload", "metric").rows():
            metrics = () if len(names[0]) == total else tuple(zip(*names, strict=True))
            where = f" in {listed_metrics(metrics)}" if metrics else ""
            text = template.format(config=config, baseline=baseline, where=where)
            yield Notice(host, text, (config,), baseline, metrics)


def one_sided_metrics(boots: pl.DataFrame, hosts: Sequence[Host], baseline: str) -> Iterator[Notice]:
    """Warns of metrics that a config has and the baseline lacks, or the other way round."""
    configs = {host.name: host.configs for host in hosts if baseline in host.configs}
    first_rows = number_rows(boots.select("series", "config")).first_rows
    seen = boots.select("host", "workload", "metric", "series", "config")[first_rows]
    partial = seen.filter(pl.len().over("series") < pl.col("config").n_unique().over("host"))
    lacking: dict[tuple[str, str], list[tuple[str, str]]] = {}
    by_metric = partial.group_by("host", "workload", "metric", maintain_order=True).agg("config")
    for host, workload, metric, present in by_metric.iter_rows():
        for config in sorted(set(configs.get(host, ())) - set(present)):
            lacking.setdefault((host, config), []).append((workload, metric))
    for (host, config), metrics in lacking.items():
        text = f"{config} has no usable samples of {listed_metrics(metrics)}, so it is not compared there"
        yield Notice(host, text, (config,), metrics=tuple(metrics))


def uncomparable_hosts(hosts: Sequence[Host], baseline: str) -> Iterator[Notice]:
    for host in hosts:
        if not host.configs:
            yield Notice(host.name, "has no usable samples, so there is nothing to compare")
        elif len(host.configs) == 1:
            yield Notice(host.name, f"only {host.configs[0]} has samples; a comparison needs a second config")
        elif baseline not in host.configs:
            text = (
                f"the baseline, {baseline}, has no samples here; choose {listed(host.configs, 'or')} instead"
            )
            yield Notice(host.name, text)


_NOISY_RUNS = 0.05
_TIMES_THE_USUAL = 6


def unusable_values(unusable: pl.DataFrame) -> Iterator[Notice]:
    by_metric = unusable.group_by("host", "workload", "metric", maintain_order=True).agg(
        pl.len(), pl.col("config").unique(maintain_order=True)
    )
    for host, workload, metric, count, configs in by_metric.iter_rows():
        values = "1 value is" if count == 1 else f"{count} values are"
        text = (
            f"{workload} {metric}: {values} zero or negative under {listed(configs)}, and left out, "
            "as a ratio needs positive values"
        )
        yield Notice(host, text, tuple(configs), metrics=((workload, metric),))


def outlying_boots(boots: pl.DataFrame) -> Iterator[Notice]:
    for host, config, number, metrics in _by_boot(boots.filter("outlier")):
        where = listed_metrics(metrics)
        text = f"{config}, round {number} lies far from the other boots in {where}; it was kept"
        yield Notice(host, text, (config,), metrics=metrics)


def noisy_boots(boots: pl.DataFrame) -> Iterator[Notice]:
    spread = pl.col("spread")
    if not (boots["spread"] > _NOISY_RUNS).any():
        return
    usual = spread.median().over("series")
    # Where most boots read the same in every run, one step of a coarse instrument is not noise.
    noisy = boots.filter(spread > _NOISY_RUNS, spread > _TIMES_THE_USUAL * usual, usual > 1e-12)
    for host, config, number, metrics in _by_boot(noisy):
        text = f"{config}, round {number} has unusually noisy runs in {listed_metrics(metrics)}; it was kept"
        yield Notice(host, text, (config,), metrics=metrics)


def _by_boot(boots: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
    grouped = boots.group_by("host", "config", "round", maintain_order=True).agg("workload", "metric")
    for *boot, workloads, metrics in grouped.iter_rows():
        yield *boot, tuple(zip(workloads, metrics, strict=True))


_BEYOND_DOUBT = 0.03
"""Without an interval, the control counts as moved beyond this, which is more than boots usually differ."""


def moved_controls(comparisons: pl.DataFrame) -> Iterator[Notice]:
    """No mitigation slows the control, which is pure arithmetic. If it moves, something else has changed."""
    if comparisons.is_empty():
        return
    far = (pl.min_horizontal("boots", "baseline_boots") < 2) & (pl.col("ratio").log().abs() > _BEYOND_DOUBT)
    has_moved = (pl.col("workload") == CONTROL) & (pl.col("verdict").is_in(["faster", "slower"]) | far)
    pair = ("host", "config", "baseline")
    for host, config, baseline, ratio in comparisons.filter("primary", has_moved)[*pair, "ratio"].iter_rows():
        text = (
            f"the control is {abs(ratio - 1):.1%} {'faster' if ratio > 1 else 'slower'} under {config} than "
            f"under {baseline}. No mitigation touches it, so something else differs too, such as the clock"
        )
        yield Notice(host, text, (config,), baseline)
    clocks = comparisons.filter(pl.col("metric") == CLOCK, has_moved)
    for host, config, baseline, ours, theirs in clocks.select(*pair, "value", "baseline_value").iter_rows():
        text = (
            f"the effective clock is {ours:.0f} MHz under {config} and {theirs:.0f} MHz under {baseline}, "
            "which moves every result. Fix it with `governor` and `turbo`, or check the BIOS"
        )
        yield Notice(host, text, (config,), baseline)


_Ran = tuple[int, str, "WorkloadRecord"]
"""The round, the name and the record of a workload that was disturbed."""
_COOL_IT = "Improve the cooling, or set `turbo: off`"
_STOP_THE_TIMER = "Turn a timer off on the host with `systemctl disable --now`"


def excluded_boots(dataset: Dataset) -> Iterator[Notice]:
    """Ties each exclusion to the results that it bears on, which then carry its reason."""
    for sweep in dataset.sweeps:
        for one in sweep.exclusions.values():
            configs = tuple(sweep.name_on(one.host, config) for config in one.configs)
            workload = one.workload or ""
            metrics = tuple((workload, name) for name in sweep.manifest.metrics.get(workload, ()))
            yield Notice(one.host, one.text, configs, metrics=metrics)


def disturbed_boots(dataset: Dataset) -> Iterator[Notice]:
    """Warns of boots in which something beside the config slowed the host: heat, people or other work."""
    hot: dict[tuple[str, str], list[_Ran]] = defaultdict(list)
    timed: dict[tuple[str, str], list[_Ran]] = defaultdict(list)
    busy: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    for boot in (boot for sweep in dataset.sweeps for boot in sweep.boots if boot.outcome == "ok"):
        if boot.observed and boot.observed.is_busy:
            busy[boot.host, boot.config][boot.round] = boot.observed.load_percent or 0
        for name, workload in boot.workloads.items():
            if workload.throttled and workload.outcome == "ok":
                hot[boot.host, boot.config].append((boot.round, name, workload))
            if workload.timers and workload.outcome == "ok":
                timed[boot.host, boot.config].append((boot.round, name, workload))
    for (host, config), ran in hot.items():
        yield _disturbance(host, config, ran, "heat throttled the CPU", _COOL_IT)
    for (host, config), loads in busy.items():
        text = (
            f"{config}, {listed_rounds(sorted(loads))}: "
            "the host did not become quiet, and was measured with up to "
            f"{max(loads.values())}% of a CPU busy. Stop what runs there, or raise bootmatrix_quiet_seconds"
        )
        yield Notice(host, text, (config,))
    yield from _visited_boots(dataset)
    for (host, config), ran in timed.items():
        timers = sorted({timer for _, _, record in ran for timer in record.timers})
        yield _disturbance(host, config, ran, f"{listed(timers)} started other work", _STOP_THE_TIMER)


def _visited_boots(dataset: Dataset) -> Iterator[Notice]:
    visited: dict[tuple[str, str], dict[int, list[str]]] = defaultdict(dict)
    for boot in (boot for sweep in dataset.sweeps for boot in sweep.boots):
        if boot.outcome == "ok" and boot.disturbed_by:
            visited[boot.host, boot.config][boot.round] = boot.disturbed_by
    for (host, config), rounds in visited.items():
        causes = listed(list(dict.fromkeys(cause for causes in rounds.values() for cause in causes)))
        text = f"{config}, {listed_rounds(sorted(rounds))}: disturbed by {causes}. Its samples were kept"
        yield Notice(host, text, (config,))


def _disturbance(host: str, config: str, ran: list[_Ran], cause: str, remedy: str) -> Notice:
    rounds = listed_rounds(sorted({number for number, _, _ in ran}))
    workloads = listed(list(dict.fromkeys(name for _, name, _ in ran)))
    metrics = dict.fromkeys((name, each) for _, name, record in ran for each in record.samples | record.costs)
    text = f"{config}, {rounds}: {cause} during {workloads}. {remedy}"
    return Notice(host, text, (config,), metrics=tuple(metrics))
