"""Seeded simulations of machines whose costs are known. `pytest -s` prints the rates."""

from collections import defaultdict
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.simulation import Simulation

from bootmatrix.analysis.compare import compare
from bootmatrix.axes.config import Share
from bootmatrix.experiment.plan import HostPlan, PlannedBoot
from bootmatrix.results.curation import Curation
from bootmatrix.results.dataset import Sweep

PARTS = {"a": 0.3, "b": 0.15, "c": 0.05}
OVERLAP = 0.1
"""Turning `a` off saves this much of what `b` costs too, so that both parts hold it."""
CHEAPER = 0.04
"""What `b` costs in its other form."""
SCALES = (1, 0.5, 0.1)
"""How much of all that each workload sees."""

# With the bounds of the coverage, and how often the interaction must be seen.
SWEEPS = {
    "complete": (Simulation(), (0.93, 0.99), 0.99),
    "missing boots": (Simulation(missing_boots=0.1), (0.93, 0.99), 0.85),
    "noisy baseline": (Simulation(noisiness=(3, 1, 1, 1, 1, 1)), (0.91, 0.99), 0.6),
}


def splits_of(simulation, overlap):
    savings = [sum(PARTS.values()) - overlap, *PARTS.values(), PARTS["b"] - CHEAPER]
    ratios = {
        (config, workload): 1 / (1 - saving * scale)
        for config, saving in enumerate(savings, start=1)
        for workload, scale in enumerate(SCALES)
    }
    dataset = replace(simulation, configs=6, workloads=3, runs=1, ratios=ratios).dataset()
    kinds = [("total", ""), *(("part", factor) for factor in PARTS), ("alternative", "b")]
    shares = {f"c{at}": Share(kind=kind, factor=factor) for at, (kind, factor) in enumerate(kinds, start=1)}
    boots = [PlannedBoot(config=config, round=1) for config in dataset.configs]
    plan = HostPlan(size="full", boots=boots, workloads=[])
    hosts = dict.fromkeys(dataset.samples["host"].unique(), plan)
    manifest = SimpleNamespace(sweep="one", baseline="c0", plan=SimpleNamespace(hosts=hosts))
    return compare(
        replace(dataset, sweeps=[Sweep(None, manifest, {}, [], shares, curation=Curation())])
    ).splits


@pytest.mark.parametrize("name", SWEEPS)
def test_intervals_cover_the_costs_and_the_interaction(name):
    simulation, (least, most), power = SWEEPS[name]
    truths = {"total": sum(PARTS.values()) - OVERLAP, "alternative": CHEAPER, "remainder": -OVERLAP}
    covered, remainders = defaultdict(list), []
    for split in splits_of(simulation, OVERLAP):
        scale = np.mean([SCALES[int(workload[1:])] for workload in split.workloads])
        for one in (one for one in split.costs if one.low is not None):
            truth = scale * (PARTS[one.factor] if one.kind == "part" else truths[one.kind])
            covered[one.kind, split.index or "workload"].append(one.low <= truth <= one.high)
            remainders += [one] * (one.kind == "remainder" and split.workload == "w0")
    rates = {key: np.mean(outcomes) for key, outcomes in covered.items()}
    seen = np.mean([one.high < 0 for one in remainders])
    print(*(f"\n  {kind}, {subject}: {rate:.1%}" for (kind, subject), rate in rates.items()), end="")
    print(f"\n  interaction seen: {seen:.1%}")
    assert len(rates) == 8
    assert len(remainders) > 0.98 * simulation.trials
    assert all(least <= rate <= most for rate in rates.values())
    assert np.mean([one.cost for one in remainders]) == pytest.approx(-OVERLAP, abs=0.003)
    assert seen > power


def test_costs_that_add_up_leave_no_remainder_however_large_they_are():
    remainders = [split.costs[-1] for split in splits_of(Simulation(trials=300, seed=2), overlap=0)]
    assert 0.93 <= np.mean([one.low <= 0 <= one.high for one in remainders]) <= 0.99
