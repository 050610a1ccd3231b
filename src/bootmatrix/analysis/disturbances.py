"""Boots in which something beside the config slowed the host: heat, or other work."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bootmatrix.analysis.notices import Notice, listed, listed_rounds
from bootmatrix.results.dataset import Dataset

if TYPE_CHECKING:
    from bootmatrix.workloads.record import WorkloadRecord


def disturbed_boots(dataset: Dataset) -> Iterator[Notice]:
    hot: dict[tuple[str, str], list[tuple[int, str, list[str]]]] = defaultdict(list)
    busy: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    timed: dict[tuple[str, str], list[tuple[int, str, WorkloadRecord]]] = defaultdict(list)
    for boot in (boot for sweep in dataset.sweeps for boot in sweep.boots if boot.outcome == "ok"):
        if boot.observed and boot.observed.is_busy:
            busy[boot.host, boot.config][boot.round] = boot.observed.load_percent or 0
        for name, workload in boot.workloads.items():
            if workload.throttled and workload.outcome == "ok":
                hot[boot.host, boot.config].append((boot.round, name, [*workload.samples, *workload.costs]))
            if workload.timers and workload.outcome == "ok":
                timed[boot.host, boot.config].append((boot.round, name, workload))
    for (host, config), found in hot.items():
        workloads = list(dict.fromkeys(name for _, name, _ in found))
        metrics = dict.fromkeys((name, metric) for _, name, metrics in found for metric in metrics)
        text = (
            f"{config}, {listed_rounds(sorted({number for number, _, _ in found}))}: "
            f"heat throttled the CPU during {listed(workloads)}. Improve the cooling, or set `turbo: off`"
        )
        yield Notice(host, text, (config,), metrics=tuple(metrics))
    for (host, config), loads in busy.items():
        text = (
            f"{config}, {listed_rounds(sorted(loads))}: "
            "the host did not become quiet, and was measured with up to "
            f"{max(loads.values())}% of a CPU busy. Stop what runs there, or raise bootmatrix_quiet_seconds"
        )
        yield Notice(host, text, (config,))
    for (host, config), met in timed.items():
        yield _timer_notice(host, config, met)


def _timer_notice(host: str, config: str, met: list[tuple[int, str, WorkloadRecord]]) -> Notice:
    """`met` has the round, the name and the record of each workload during which a timer was at work."""
    timers = sorted({timer for _, _, record in met for timer in record.timers})
    workloads = list(dict.fromkeys(name for _, name, _ in met))
    metrics = dict.fromkeys((name, each) for _, name, record in met for each in record.samples | record.costs)
    text = (
        f"{config}, {listed_rounds(sorted({number for number, _, _ in met}))}: "
        f"{listed(timers)} started other work during {listed(workloads)}. "
        "Turn a timer off on the host with `systemctl disable --now`"
    )
    return Notice(host, text, (config,), metrics=tuple(metrics))
