"""Which config's mean is faster than which other's, as `compare --all-pairs` would judge it.

Each verdict allows for all the configs that are set against the same one, so no pair can be skipped. But
only the means are judged, a few baselines at a time, and only a flag is kept of each.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bootmatrix.analysis.arrays import Flags
from bootmatrix.analysis.boots import Batch, batches, reduce_to_boots
from bootmatrix.analysis.contrasts import VERDICTS, Pairs, decide
from bootmatrix.analysis.failures import Failures
from bootmatrix.analysis.geomeans import Series, geomeans
from bootmatrix.analysis.hidden_costs import without_zero_costs
from bootmatrix.analysis.least_squares import fit_rounds
from bootmatrix.analysis.model import ALL, DEFAULT_MARGIN
from bootmatrix.analysis.rounding import Rounding, rounding
from bootmatrix.analysis.statistics import HostBatch, Question, memberships
from bootmatrix.results.dataset import Dataset

_PAIRS_AT_ONCE = 20_000


@dataclass(frozen=True)
class _OfHost:
    slots: dict[str, int]
    is_faster: Flags
    """The axes are the slots of the config and of the one that it is set against."""
    workloads: set[str]


class Ranking:
    def __init__(self, dataset: Dataset, baseline: str, index: str) -> None:
        """`index` is ALL, or one of the dataset's."""
        samples = without_zero_costs(dataset.samples)
        self._boots = reduce_to_boots(samples)
        self._failures = Failures(dataset, samples, self._boots)
        self._question = Question(dataset.configs, baseline, dataset.indices, DEFAULT_MARGIN, all_pairs=True)
        self._index = index
        self._named = memberships(self._boots.series, dataset.indices)
        rounded = rounding(self._boots)
        self._hosts = {
            host: found
            for batch in batches(self._boots, dataset.configs, baseline)
            for host, found in self._rank(batch, rounded.of_slots(batch))
        }

    def workloads(self, host: str) -> set[str]:
        """Returns the workloads that are in the mean of any two of the host's configs."""
        return self._hosts[host].workloads if host in self._hosts else set()

    def beaten_by(self, host: str, config: str) -> set[str]:
        """A config beats none against which it lost boots, or a workload of the mean."""
        ranked = self._hosts.get(host)
        if not ranked or config not in ranked.slots:
            return set()
        is_faster = ranked.is_faster[ranked.slots[config]]
        slower = [name for name, slot in ranked.slots.items() if is_faster[slot]]
        members = self._question.indices.get(self._index)
        return set(slower) - {
            one.baseline
            for one in self._failures.of(host, config, slower)
            if one.crashed and not one.metric and (members is None or one.workload in ("", *members))
        }

    def _rank(self, batch: Batch, rounded: Rounding) -> Iterator[tuple[str, _OfHost]]:
        hosts, slots = batch.configs.shape
        if slots == 1:
            return
        whole = HostBatch(batch, Pairs.among(slots, [0]), self._boots.series, self._question)
        members = whole.members(
            self._named, whole.judge(whole.differences(fit_rounds(batch.in_rounds), rounded))
        )
        # The other series have had their say in which workloads are affected, and are in no mean.
        counts = (whole.column("weight") > 0).any(0)
        if not counts.any():
            return
        batch = replace(batch, values=batch.values[:, counts], series=batch.series[:, counts])
        rounded = Rounding(rounded.bias[:, counts], rounded.variance[:, counts])
        fit, index = fit_rounds(batch.in_rounds), [ALL, *self._question.indices].index(self._index)

        is_faster = np.zeros((hosts, slots, slots), dtype=bool)
        is_used = np.zeros(batch.series.shape, dtype=bool)
        step = max(1, _PAIRS_AT_ONCE // slots)
        for start in range(0, slots, step):
            pairs = Pairs.among(slots, range(slots)[start : start + step])
            part = replace(whole, batch=batch, pairs=pairs)
            series = Series(batch.values, fit, part.differences(fit, rounded), batch.parts)
            means = geomeans(series, part.column("weight"), members[..., counts], pairs)
            found = decide(means.contrasts, pairs, self._question.margin, part.is_planned, part.looks)
            is_faster[:, pairs.config, pairs.baseline] = found.verdict[:, index] == VERDICTS.index("faster")
            is_used |= means.selections[np.arange(hosts)[:, None], means.selection[:, index]].any(1)

        for layer, numbers in enumerate(batch.series):
            names = {self._question.configs[number]: slot for slot, number in enumerate(batch.configs[layer])}
            workloads = set(self._boots.series["workload"].gather(numbers[is_used[layer]]))
            yield self._boots.series["host"][int(numbers[0])], _OfHost(names, is_faster[layer], workloads)
