"""Datasets whose truth is known: typed boot by boot, or drawn from a seeded model of a machine."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from bootmatrix.results.dataset import BOOT_KEY, SAMPLE_SCHEMA, Dataset

_DEFAULTS = {
    "sweep": "s",
    "time": None,
    "host": "h",
    "workload": "w",
    "metric": "m",
    "unit": "ops",
    "better": "higher",
    "primary": True,
    "group": "s",
    "simulated": False,
}


def boots(config, values, **columns):
    """One entry a round: a value, a list of the boot's runs, or None for a missing boot."""
    return [
        _DEFAULTS | columns | {"config": config, "round": number, "value": float(run)}
        for number, runs in enumerate(values, start=1)
        if runs is not None
        for run in np.atleast_1d(runs)
    ]


def dataset(*series, **fields):
    """The first config is the baseline."""
    schema = {name: kind for name, kind in SAMPLE_SCHEMA.items() if name != "run"}
    return _dataset(pl.DataFrame([row for rows in series for row in rows], schema), **fields)


def _dataset(samples, **fields):
    configs = samples["config"].unique(maintain_order=True).to_list()
    fields = {"name": "typed", "configs": configs, "baseline": configs[0]} | fields
    run = pl.int_range(1, pl.len() + 1).over(*BOOT_KEY, "workload", "metric")
    return Dataset(samples=samples.with_columns(run=run).select(SAMPLE_SCHEMA.names()), **fields)


@dataclass(frozen=True)
class Simulation:
    """Each trial is a host, so one comparison runs them all. Configs are c0, c1... and workloads w0, w1..."""

    trials: int = 1000
    configs: int = 3
    rounds: int = 5
    workloads: int = 4
    runs: int = 3
    drift: float = 0.02
    """From one round to the next, as a random walk."""
    shared_noise: float = 0.01
    """Between boots, and the same for all of a boot's workloads."""
    own_noise: float = 0.005
    """Between boots, for each workload apart."""
    run_noise: float = 0.005
    noisiness: tuple = ()
    """For each config, a factor on its noise between boots."""
    slow_boots: float = 0
    """The share of boots that are 6% slower than the others."""
    tick: float = 0
    """Of the clock that times each run, as a share of the usual run. Rates are worked out from it."""
    missing_boots: float = 0
    missing_workloads: float = 0
    interleaved: bool = True
    ratios: dict = field(default_factory=dict)
    """The truth, by the numbers of config and workload. Else 1."""
    seed: int = 1

    @property
    def truth(self):
        """Log ratios by config and workload."""
        logs = np.zeros((self.configs, self.workloads))
        for cell, ratio in self.ratios.items():
            logs[cell] = np.log(ratio)
        return logs

    def dataset(self):
        random = np.random.default_rng(self.seed)
        shape = (self.trials, self.rounds, self.configs, self.workloads, self.runs)

        def noise(spread, axes):
            return random.normal(0, spread, shape[:axes] + (1,) * (len(shape) - axes))

        factors = np.array(self.noisiness or [1] * self.configs)[:, None, None]
        between_boots = (noise(self.shared_noise, 3) + noise(self.own_noise, 4)) * factors
        logs = (
            self.truth[..., None] + noise(self.drift, 2).cumsum(1) + between_boots + noise(self.run_noise, 5)
        )
        if self.slow_boots:
            logs -= np.log(1.06) * (random.random((*shape[:3], 1, 1)) < self.slow_boots)
        if self.tick:
            # Each trial's work takes another time, so that it falls anywhere between two ticks.
            seconds = np.exp(-logs) * random.uniform(0.8, 1.2, (self.trials, 1, 1, self.workloads, 1))
            logs = -np.log(np.rint(seconds / self.tick) * self.tick)
        kept = random.random((*shape[:3], 1, 1)) >= self.missing_boots
        kept = kept & (random.random((*shape[:4], 1)) >= self.missing_workloads)
        host, number, config, workload, _ = at = np.nonzero(np.broadcast_to(kept, shape))
        # Every other workload is a time, so that a wrong sign would show.
        is_time = workload % 2
        samples = pl.DataFrame(
            {
                "host": _names("h", self.trials).gather(host),
                "config": _names("c", self.configs).gather(config),
                "round": number + 1,
                "workload": _names("w", self.workloads).gather(workload),
                "value": 100 * np.exp(logs[at] * (1 - 2 * is_time)),
                "better": pl.Series(["higher", "lower"]).gather(is_time),
                "group": _names("g", self.configs).gather(config * (not self.interleaved)),
            }
        )
        rest = {
            name: pl.lit(value, SAMPLE_SCHEMA[name])
            for name, value in _DEFAULTS.items()
            if name not in samples
        }
        return _dataset(samples.with_columns(**rest), configs=list(_names("c", self.configs)), baseline="c0")


def _names(prefix, count):
    return pl.Series([f"{prefix}{number}" for number in range(count)])


def extended(dataset, after, drift=1):
    """The same boots as a sweep that was extended after these rounds. Each part is `drift` times as fast."""
    number = pl.sum_horizontal(pl.lit(0), *(pl.col("round") > last for last in after))
    factor = pl.lit(float(drift)).pow(number * pl.when(pl.col("better") == "lower").then(-1).otherwise(1))
    group = pl.when(number > 0).then(pl.format("{}, extension {}", "group", number)).otherwise("group")
    return replace(dataset, samples=dataset.samples.with_columns(group=group, value=pl.col("value") * factor))
