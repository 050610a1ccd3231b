"""What is known of each host, in order of CPU generation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from bootmatrix.analysis.boots import Boots
from bootmatrix.analysis.confounds import Confounds
from bootmatrix.analysis.model import Host
from bootmatrix.mitigations.cpu import UNKNOWN_ORDER, Generation, generation
from bootmatrix.results.dataset import Dataset
from bootmatrix.results.labels import stretch_starts

if TYPE_CHECKING:
    from bootmatrix.mitigations.observed import ObservedState


def describe_hosts(dataset: Dataset, boots: Boots, confounds: Confounds, baseline: str) -> list[Host]:
    """Hosts whose every boot failed are included. Those of unknown generation keep the source's order."""
    labels = dataset.samples.select("host", "simulated")
    changes = labels[stretch_starts(labels)]
    sampled = changes.group_by("host", maintain_order=True).agg(pl.col("simulated").any())
    simulated: dict[str, bool] = dict(sampled.iter_rows())
    usable = dict(boots.labels.group_by("host").agg(pl.col("config").unique()).iter_rows())
    planned = [host for sweep in dataset.sweeps for host in sweep.manifest.plan.hosts]
    states = _states(dataset)
    hosts = []
    unknown = Generation(UNKNOWN_ORDER, "")
    generations = {
        name: generation(states[name].cpu) if name in states else unknown for name in (*planned, *simulated)
    }
    for name in sorted(generations, key=lambda name: generations[name].order):
        state = states.get(name)
        configs = tuple(config for config in dataset.configs if config in usable.get(name, ()))
        hosts.append(
            Host(
                name=name,
                cpu=state.cpu.name if state else "",
                generation=generations[name].name if generations[name].order != UNKNOWN_ORDER else "",
                simulated=simulated.get(name, bool(state and state.simulated)),
                configs=configs,
                no_effect=tuple(
                    config for config in configs if confounds.has_no_effect(name, config, baseline)
                ),
            )
        )
    return hosts


def _states(dataset: Dataset) -> dict[str, ObservedState]:
    at_home = [(name, host.home) for sweep in dataset.sweeps for name, host in sweep.hosts.items()]
    in_boots = [(boot.host, boot.observed) for sweep in dataset.sweeps for boot in sweep.boots]
    return {host: state for host, state in reversed([*at_home, *in_boots]) if state}
