"""Boots in which something beside the config slowed the host: heat, or other work."""

from collections import defaultdict
from collections.abc import Iterator

from bootmatrix.analysis.notices import Notice, listed, listed_rounds
from bootmatrix.results.dataset import Dataset


def disturbed_boots(dataset: Dataset) -> Iterator[Notice]:
    hot: dict[tuple[str, str], list[tuple[int, str, list[str]]]] = defaultdict(list)
    busy: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    for boot in (boot for sweep in dataset.sweeps for boot in sweep.boots if boot.outcome == "ok"):
        if boot.observed and boot.observed.is_busy:
            busy[boot.host, boot.config][boot.round] = boot.observed.load_percent or 0
        for name, workload in boot.workloads.items():
            if workload.throttled and workload.outcome == "ok":
                hot[boot.host, boot.config].append((boot.round, name, [*workload.samples, *workload.costs]))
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
