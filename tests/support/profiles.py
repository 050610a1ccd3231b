"""Sweeps with synthetic runs under perf, whose truth is known. No number here was measured."""

from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from support.sweeps import Config, Metric, write_sweep

from bootmatrix.analysis.explanation.profiles import Profiled, Sides
from bootmatrix.workloads.record import PerfRecord

THUNK = "srso_return_thunk_[k]"


@dataclass
class Machine:
    """Under the baseline a unit of work takes a second, with 400,000 calls at 250 ns."""

    added: dict = field(default_factory=dict)
    """The seconds that the config adds, by symbol."""
    call_ns: float = 0
    """What it adds to each call. The primitives that hold calls get dearer by as much."""
    other_seconds: float = 0
    symbols: int = 150
    noise: float = 0.02
    symbol_noise: float = 0.1
    samples: int = 5000
    rounds: int = 5
    seed: int = 1

    def __post_init__(self):
        self.random = np.random.default_rng(self.seed)
        sizes = 1 / np.arange(1, self.symbols + 1)
        self.times = {f"f{at}_[k]": 0.95 * size / sizes.sum() for at, size in enumerate(sizes)} | {
            THUNK: 0.05
        }
        # Symbols differ widely in how steady they are.
        self.spreads = self.symbol_noise * self.random.lognormal(0, 0.7, len(self.times))

    def boot(self, is_config):
        """Returns its record, its microseconds by symbol, and its prices. A run has a fixed time."""
        luck, call = self.random.lognormal(0, self.noise), 250 + is_config * self.call_ns
        times = np.array([time + is_config * self.added.get(name, 0) for name, time in self.times.items()])
        times = times * luck * self.random.lognormal(0, self.spreads)
        hits = self.random.multinomial(self.samples, times / times.sum())
        record = PerfRecord(
            unit_seconds=luck * (1 + is_config * (0.4e-3 * self.call_ns + self.other_seconds)),
            busy_cpus=1,
            events={"syscalls": 800_000, "context_switches": 100_000, "page_faults": 1000},
            counted_work=2,
            sampled_event="cpu-clock",
            samples=self.samples,
            sampled_seconds=self.samples / 1000,
            sampled_work=self.samples / 1000 / times.sum(),
        )
        prices = {"null_call": call, "context_switch": 1500 + 2 * call, "page_fault": 700 + 3 * call / 256}
        noisy = {name: [ns * luck * self.random.lognormal(0, self.noise / 2)] for name, ns in prices.items()}
        return record, {name: 1000 * int(n) for name, n in zip(self.times, hits, strict=True) if n}, noisy

    def sides(self, is_paired=True):
        def profiled(is_config, number):
            record, times, prices = self.boot(is_config)
            boot = Profiled(
                SimpleNamespace(round=number), record, Path(), str(is_paired or is_config), 0, prices
            )
            boot.stacks = {name: 1e-6 * time / record.sampled_work for name, time in times.items()}
            return boot

        return Sides.of(
            *([profiled(side, number) for number in range(self.rounds)] for side in (False, True))
        )

    def sweep(self, results, process="postmark", **settings):
        """The config is `off`, whatever it does."""
        workloads = {
            "postmark": {"transactions": Metric(1, "1/s", "higher")},
            "syscall": {
                name: Metric(1, "ns", "lower") for name in ("null_call", "context_switch", "page_fault")
            },
        }
        configs = {"default": Config(), "off": Config("mitigations=off")}
        usual = {"configs": configs, "workloads": workloads, "rounds": self.rounds, "runs": 1}
        folder = write_sweep(results, **usual | settings)
        manifest = folder.read_manifest()
        for host, plan in manifest.plan.hosts.items():
            plan.explain = True
            for boot in folder.read_journal(host).boots:
                record, times, prices = self.boot(boot.config == "off")
                file = folder.output_file(boot, "postmark").with_suffix(".folded")
                file.parent.mkdir(parents=True)
                file.write_text("".join(f"{process};main;{name} {time}\n" for name, time in times.items()))
                record.stacks = str(file.relative_to(folder.path))
                boot.workloads["postmark"].perf = record
                boot.workloads["postmark"].samples = {"transactions": [1 / record.unit_seconds]}
                if "syscall" in boot.workloads:
                    boot.workloads["syscall"].samples = prices
                folder.append_boot(boot)
        folder.write_manifest(manifest)
        return folder
