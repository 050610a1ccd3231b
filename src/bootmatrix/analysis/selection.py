"""Which results to show. It is applied after the statistics, so it never changes a number or a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from bootmatrix.analysis.notices import Notice
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable
from bootmatrix.util.spelling import suggest


@dataclass(frozen=True)
class Selection:
    """An empty field selects everything."""

    hosts: Sequence[str] = ()
    configs: Sequence[str] = ()
    workloads: Sequence[str] = ()

    def rows(self, table: pl.DataFrame, baseline: str) -> pl.DataFrame:
        """The baseline is always selected, and a geometric mean is if all its workloads are."""
        configs = [*self.configs, baseline] if self.configs else []
        wanted = {"host": self.hosts, "config": configs, "baseline": configs, "workload": self.workloads}
        conditions = [
            pl.col(name).is_in(list(names)) for name, names in wanted.items() if names and name in table
        ]
        if self.workloads and "workloads" in table:
            conditions.append(
                pl.col("workloads").list.eval(pl.element().is_in(list(self.workloads))).list.all()
            )
        return table.filter(conditions) if conditions else table

    def has_host(self, host: str) -> bool:
        return _any_wanted([host], self.hosts)

    def has_config(self, config: str, baseline: str) -> bool:
        return config == baseline or _any_wanted([config], self.configs)

    def has_workload(self, workload: str) -> bool:
        """No name stands for a whole boot, which concerns every workload."""
        return not workload or _any_wanted([workload], self.workloads)

    def has_notice(self, notice: Notice, baseline: str) -> bool:
        return (
            self.has_host(notice.host)
            and (baseline in notice.configs or _any_wanted(notice.configs, self.configs))
            and _any_wanted([workload for workload, _ in notice.metrics], self.workloads)
        )


def require_known(kind: str, names: Iterable[str], choices: Sequence[str]) -> None:
    for name in names:
        if name not in choices:
            raise InputError(printable(f"These results have no {kind} '{name}'. {suggest(name, choices)}"))


def _any_wanted(names: Sequence[str], wanted: Sequence[str]) -> bool:
    return not names or not wanted or any(name in wanted for name in names)
