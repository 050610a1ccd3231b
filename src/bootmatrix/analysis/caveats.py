"""Where the boots at hand allow less than a full comparison."""

from collections.abc import Iterator, Sequence

import polars as pl

from bootmatrix.analysis.costs import IS_HIDDEN_COST
from bootmatrix.analysis.model import Failure, Host
from bootmatrix.analysis.notices import Notice, listed, listed_metrics
from bootmatrix.results.labels import kinds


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
    """Metrics that a config has and the baseline lacks, or the other way round."""
    configs = {host.name: host.configs for host in hosts if baseline in host.configs}
    first_rows = kinds(boots.select("series", "config")).first_rows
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
