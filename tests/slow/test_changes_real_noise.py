"""The error rates of `changes` under the noise of real machines, on seeded histories of 200 hosts.

Run with `-s` to see the figures of docs/concepts/statistics.md.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter
from support.histories import night

from bootmatrix.analysis.history.changes import find_changes
from bootmatrix.results.sources import load_sweeps

HOSTS, NIGHTS = 200, 60
PLACES = 5 + np.arange(HOSTS) % (NIGHTS - 9)


@dataclass(frozen=True)
class Noise:
    """A workload that takes about 0.1 s."""

    of_boots: float
    boots: int = 3
    wander: float = 0
    memory: float = 0.8
    """The correlation of one night's level with the next."""
    slow_share: float = 0
    slowed_by: float = 0.06
    tick: float = 1e-6
    as_rate: bool = False

    def changes(self, folder, step=1.0):
        random, shape = np.random.default_rng(1), (HOSTS, NIGHTS, self.boots)
        kicks = random.normal(0, self.wander, shape[:2])
        kicks[:, 1:] *= np.sqrt(1 - self.memory**2)
        level = lfilter([1], [1, -self.memory], kicks) - np.log(step) * (np.arange(NIGHTS) >= PLACES[:, None])
        seconds = np.exp(level[..., None] + random.normal(0, self.of_boots, shape))
        seconds *= random.uniform(0.08, 0.12, (HOSTS, 1, 1))
        seconds *= 1 + self.slowed_by * (random.random(shape) < self.slow_share)
        seconds = (np.round(seconds / self.tick) * self.tick).ravel()
        host, day, boot = np.indices(shape).reshape(3, -1)
        times = np.array([night(number).isoformat() for number in range(NIGHTS)])
        value, better = (1 / seconds, "higher") if self.as_rate else (seconds, "lower")
        names = {"config": "c", "workload": "w", "metric": "m", "unit": "u", "better": better}
        table = {"host": host, "time": times[day], "round": boot + 1, "value": value.round(6), **names}
        pl.DataFrame(table).write_csv(folder / "history.csv")
        return find_changes(load_sweeps([folder / "history.csv"]))


WANDERING = Noise(0.005, wander=0.015)
TWO_SPEEDS = Noise(0.003, slow_share=0.2)
COARSE = Noise(0.008, tick=0.004)
KINDS = {
    "wandering": WANDERING,
    "wandering slowly": replace(WANDERING, memory=0.95),
    "wandering under noisy boots": replace(WANDERING, of_boots=0.015),
    "wandering, one boot": replace(WANDERING, boots=1),
    "two speeds": TWO_SPEEDS,
    "two speeds, seldom": replace(TWO_SPEEDS, slow_share=0.1),
    "two speeds, two boots": replace(TWO_SPEEDS, boots=2),
    "coarse": COARSE,
    "coarse and quiet": replace(COARSE, of_boots=0.002),
    "coarse, as a rate": replace(COARSE, of_boots=0.004, as_rate=True),
}
TOO_NOISY_FOR_THE_STEP = {
    "wandering far": replace(WANDERING, wander=0.03),
    "two speeds, far apart": replace(TWO_SPEEDS, slowed_by=0.15),
    "very coarse": replace(COARSE, tick=1 / 64),
}


@pytest.mark.parametrize("kind", KINDS | TOO_NOISY_FOR_THE_STEP)
def test_few_unchanged_hosts_raise_an_alarm(kind, tmp_path):
    alarmed = {change.host for change in (KINDS | TOO_NOISY_FOR_THE_STEP)[kind].changes(tmp_path)}
    print(f"\n{kind}: {len(alarmed)} alarms")
    assert len(alarmed) <= 0.05 * HOSTS


@pytest.mark.parametrize("kind", KINDS)
def test_a_step_of_eight_percent_is_found(kind, tmp_path):
    changes = KINDS[kind].changes(tmp_path, step=0.92)
    found = {one.host for one in changes if abs((one.time - night(int(PLACES[int(one.host)]))).days) <= 2}
    print(f"\n{kind}: {len(found)} found")
    assert len(found) >= 0.85 * HOSTS
