"""Histories whose truth is known. No number here was measured."""

from dataclasses import dataclass, field, replace
from datetime import timedelta

import numpy as np
import polars as pl
from support.simulation import Simulation
from support.sweeps import STARTED, Config, Metric, write_sweep

WORKLOADS = {"syscall": {"null_call": Metric(420, "ns", "lower")}}


def night(number):
    return STARTED + timedelta(days=number)


def write_history(results, nights, settings=lambda _: {}):
    """Sweep folders of `default` and `off`. `settings` gives a night's further arguments of write_sweep."""
    usual = {"configs": speeds(), "workloads": WORKLOADS, "rounds": 3, "runs": 1, "name": "nightly"}
    return [
        write_sweep(results, **usual | {"started": night(number), "seed": number} | settings(number))
        for number in range(nights)
    ]


def speeds(default=1.0, off=1.0):
    return {"default": Config(speed=default), "off": Config("mitigations=off", 1.5 * off)}


@dataclass(frozen=True)
class History:
    """Each trial is a host, with the configs c0, which is the baseline, and c1."""

    trials: int = 200
    nights: int = 60
    sweep: dict = field(default_factory=dict)
    """Fields of Simulation."""
    step: float = 1
    """The ratio by which w0 steps under c1, on a night that differs from host to host."""
    night_noise: float = 0
    """Shared by all boots of a host in a night."""
    drift: float = 0
    """Of c1, for each night."""
    bad_nights: float = 0
    """The share of nights on which c1 is 3 to 30% slower."""
    seed: int = 1

    @property
    def places(self):
        """By host, the first night after its step."""
        return {f"h{host}": 5 + host % (self.nights - 9) for host in range(self.trials)}

    def sweeps(self):
        random = np.random.default_rng(self.seed)
        usual = {"configs": 2, "rounds": 3, "workloads": 1, "drift": 0, "own_noise": 0}
        return [self._sweep(number, usual | self.sweep, random) for number in range(self.nights)]

    def _sweep(self, number, settings, random):
        dataset = Simulation(trials=self.trials, seed=self.seed * 1000 + number, **settings).dataset()
        samples = dataset.samples
        host = samples["host"].str.slice(1).cast(pl.Int64).to_numpy()
        is_c1, is_w0 = (samples["config"] == "c1").to_numpy(), (samples["workload"] == "w0").to_numpy()
        stepped = np.array(list(self.places.values())) <= number
        bad = (random.random(self.trials) < self.bad_nights) * random.uniform(0.03, 0.3, self.trials)
        logs = random.normal(0, self.night_noise, self.trials)[host] + is_c1 * (
            self.drift * number - bad[host] + is_w0 * stepped[host] * np.log(self.step)
        )
        sign = np.where(samples["better"] == "lower", -1, 1)
        return replace(
            dataset,
            samples=samples.with_columns(
                value=pl.col("value") * np.exp(sign * logs),
                sweep=pl.lit(f"night{number}"),
                time=pl.lit(night(number), samples.schema["time"]),
            ),
        )
