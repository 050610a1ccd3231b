"""An analysis, split by host."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TypeVar

import polars as pl

from bootmatrix.analysis.model import ALL, Analysis, Comparison, Failure, Geomean, Host
from bootmatrix.analysis.notices import Notice

_OfHost = TypeVar("_OfHost", Comparison, Failure, Geomean, Notice)


@dataclass(frozen=True)
class HostResults:
    host: Host
    baseline: str
    margin: float
    comparisons: list[Comparison]
    geomeans: list[Geomean]
    boots: pl.DataFrame
    hidden_costs: list[Notice]
    failures: list[Failure]

    @property
    def configs(self) -> list[str]:
        """The configs that could be compared with the baseline."""
        return list(dict.fromkeys(one.config for one in self.comparisons))

    @property
    def overall(self) -> list[Geomean]:
        return [one for one in self.geomeans if one.index == ALL]

    @property
    def by_metric(self) -> dict[tuple[str, str], list[Comparison]]:
        metrics = defaultdict(list)
        for one in self.comparisons:
            metrics[one.workload, one.metric].append(one)
        return metrics


def split_by_host(analysis: Analysis) -> list[HostResults]:
    comparisons, geomeans = _by_host(analysis.comparisons), _by_host(analysis.geomeans)
    hidden_costs, failures = _by_host(analysis.hidden_costs), _by_host(analysis.failures)
    boots = analysis.boots.partition_by("host", as_dict=True)
    return [
        HostResults(
            host,
            analysis.baseline,
            analysis.margin,
            comparisons[host.name],
            geomeans[host.name],
            boots.get((host.name,), analysis.boots.clear()),
            hidden_costs[host.name],
            failures[host.name],
        )
        for host in analysis.hosts
    ]


def representatives(hosts: Sequence[Host], most: int) -> list[str]:
    """The CPU generations take turns, so that no kind of machine goes unseen behind many of another."""
    by_generation = defaultdict(list)
    for host in hosts:
        by_generation[host.generation].append(host.name)
    in_turns = chain.from_iterable(zip_longest(*by_generation.values()))
    return [name for name in in_turns if name is not None][:most]


def _by_host(findings: Iterable[_OfHost]) -> dict[str, list[_OfHost]]:
    grouped = defaultdict(list)
    for one in findings:
        grouped[one.host].append(one)
    return grouped
