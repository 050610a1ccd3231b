"""Seeded searches of made-up histories, through the real search."""

from dataclasses import dataclass, field

import numpy as np

from bootmatrix.analysis.bisection.ancestry import Ancestry
from bootmatrix.analysis.bisection.search import Outcome, decide


@dataclass
class History:
    """`changes` gives each commit's own change in speed: -0.03 is 3% slower."""

    ancestry: Ancestry
    changes: dict
    seed: int
    noise: float = 0.01
    outliers: float = 0
    """The share of boots that are 5% to 15% slower."""
    trend: float = 0
    """What the host gains from one boot to the next."""
    jump: tuple = (0, 0)
    """The boot from which the host is faster, and by how much."""
    broken: set = field(default_factory=set)
    boots: int = 0

    def __post_init__(self):
        self.random = np.random.default_rng(self.seed)
        own = np.zeros(self.ancestry.size)
        own[list(self.changes)] = np.log1p(list(self.changes.values()))
        self.levels = self.ancestry.weight_behind(own)

    def boot(self, commit):
        self.boots += 1
        if commit in self.broken:
            return None
        host = self.trend * self.boots + self.jump[1] * (self.boots >= self.jump[0])
        outlier = self.random.uniform(0.05, 0.15) * (self.random.random() < self.outliers)
        return self.levels[commit] + host - outlier + self.random.normal(0, self.noise)

    def search(self, most_boots=100):
        trials = []
        while not isinstance(found := decide(self.ancestry, trials, 0.95, len(trials) < most_boots), Outcome):
            trials.append(found.trial._replace(value=self.boot(found.trial.commit), is_final=True))
        return found


def with_one_step(step, count, commits=512, **trouble):
    """Yields each history with its culprit, which is anywhere."""
    ancestry, places = Ancestry.line(commits + 1), np.random.default_rng(0)
    for seed in range(count):
        culprit = int(places.integers(1, commits + 1))
        yield History(ancestry, {culprit: step}, seed, **trouble), culprit
