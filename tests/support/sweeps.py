"""Synthetic sweep folders, written through the product's own SweepFolder. No number here was measured.

sweep = write_sweep(tmp_path, rounds=3, faults={("skylake", "off", 2): "rejected"})
dataset = load_sources([sweep.path])
"""

import math
import random
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from bootmatrix.axes.interface import Request
from bootmatrix.experiment.plan import Extension, HostPlan, Plan, PlannedBoot, PlannedWorkload
from bootmatrix.mitigations.observed import Cpu, ObservedState
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.records import BootRecord, HostRecord, Manifest
from bootmatrix.util.record_files import file_name, write_record
from bootmatrix.workloads.record import MetricRecord, WorkloadRecord

STARTED = datetime(2026, 3, 1, 2, 0, tzinfo=UTC)
HOME_CMDLINE = "BOOT_IMAGE=/boot/vmlinuz-6.12.48 root=/dev/sda2 ro"
BOOT_SECONDS = 90

CPUS = {
    "sandybridge": Cpu(vendor="GenuineIntel", name="Intel Core i7-2600K", family=6, model=42, stepping=7),
    "haswell": Cpu(vendor="GenuineIntel", name="Intel Core i7-4770", family=6, model=60, stepping=3),
    "skylake": Cpu(vendor="GenuineIntel", name="Intel Xeon E3-1280 v5", family=6, model=94, stepping=3),
    "zen": Cpu(vendor="AuthenticAMD", name="AMD Ryzen 7 1700", family=23, model=1, stepping=1),
}


@dataclass(frozen=True)
class Config:
    cmdline: str = ""
    speed: float | dict[str, float] = 1.0
    """The true ratio to an unchanged host, above 1 being better: one for all, or one by workload."""
    observed: dict = field(default_factory=dict)
    """Fields of ObservedState that differ under this config."""
    share: dict | None = None
    windows: dict = field(default_factory=dict)
    """What it asks of a Windows host, as a boot's record has it."""
    on: dict = field(default_factory=dict)
    """By host, the Config that it comes to there, or None where it does not apply."""


@dataclass(frozen=True)
class Metric:
    typical: float
    unit: str
    better: str


CONFIGS = {
    "default": Config(),
    "stuff": Config("retbleed=stuff", {"syscall": 1.4, "postmark": 1.2}),
    "off": Config("mitigations=off", {"syscall": 3.0, "postmark": 1.5, "sockperf": 1.1}),
}

# A workload's first metric is its primary one.
WORKLOADS = {
    "syscall": {"null_call": Metric(420, "ns", "lower"), "context_switch": Metric(2600, "ns", "lower")},
    "postmark": {"transactions": Metric(4200, "1/s", "higher")},
    "sockperf": {"latency": Metric(6.5, "us", "lower"), "throughput": Metric(310_000, "msg/s", "higher")},
}


def observed_state(host="skylake", cmdline="", simulated=False, **changes):
    """What a host would report. A host whose name starts with no key of CPUS is a Skylake."""
    generation = next((name for name in CPUS if host.startswith(name)), "skylake")
    state = ObservedState(
        cmdline=f"{HOME_CMDLINE} {cmdline}".strip(),
        kernel="6.12.48+deb13-amd64",
        cpu=CPUS[generation],
        flags=["fpu", "sse2", "pcid", "invpcid", "ibrs", "ibpb", *["hypervisor"] * simulated],
        microcode=["0xf0"],
        bios="1.40",
        smt_control="off" if "nosmt" in cmdline else "on",
        smt_active="nosmt" not in cmdline,
        online_cpus="0-3" if "nosmt" in cmdline else "0-7",
        governor="performance",
        turbo=False,
        tainted="0",
        vulnerabilities=_vulnerabilities(generation, cmdline.split()),
    )
    return state.model_copy(update=changes)


def _vulnerabilities(generation, arguments):
    files = {
        "meltdown": "Not affected" if generation == "zen" else "Mitigation: PTI",
        "spectre_v1": "Mitigation: usercopy/swapgs barriers and __user pointer sanitization",
        "spectre_v2": "Mitigation: Retpolines; IBPB: conditional; STIBP: conditional; RSB filling",
        "retbleed": {
            "skylake": "Mitigation: Stuffing" if "retbleed=stuff" in arguments else "Mitigation: IBRS",
            "zen": "Mitigation: untrained return thunk; SMT vulnerable",
        }.get(generation, "Not affected"),
    }
    switches = {"mitigations=off": list(files), "retbleed=off": ["retbleed"], "nopti": ["meltdown"]}
    off = {name for argument in arguments for name in switches.get(argument, [])}
    return {
        name: "Vulnerable" if name in off and raw != "Not affected" else raw for name, raw in files.items()
    }


@dataclass
class _Writer:
    hosts: tuple = ("skylake",)
    """Names, or a mapping from each name to the fields of ObservedState that differ on it."""
    configs: dict = field(default_factory=lambda: CONFIGS)
    workloads: dict = field(default_factory=lambda: WORKLOADS)
    rounds: int = 5
    runs: int = 3
    name: str = "retbleed"
    started: datetime = STARTED
    sweep: str = ""
    """The sweep's id; by default its start."""
    baseline: str = ""
    indices: dict = field(default_factory=dict)
    size: str = "full"
    simulated: bool = False
    seed: int = 1
    boot_noise: float = 0.01
    """Between boots, and shared by a boot's workloads."""
    run_noise: float = 0.005
    faults: dict = field(default_factory=dict)
    """(host, config, round) to `rejected`, `failed` or `missing`, or with a workload as a fourth part to
    `failed`. Rejected boots and failed workloads hold absurd samples, so that a leak shows."""

    def write(self, results):
        self.random = random.Random(self.seed)
        manifest = self._manifest()
        folder = SweepFolder(results / file_name(self.name) / file_name(manifest.sweep))
        folder.write_manifest(manifest)
        folder.experiment_file.write_text(f"# Synthetic.\nname: {self.name}\n", encoding="utf-8")
        for host, plan in manifest.plan.hosts.items():
            versions = dict.fromkeys(self.workloads, "1.0")
            folder.write_host(HostRecord(host=host, home=self._state(host, Config()), tool_versions=versions))
            for number, planned in enumerate(plan.boots, start=1):
                if self.faults.get((host, planned.config, planned.round)) != "missing":
                    folder.append_boot(self._boot(host, number, planned))
        return folder

    def _manifest(self):
        baseline = self.baseline or next(iter(self.configs))
        return Manifest(
            bootmatrix="0.1.0",
            sweep=self.sweep or f"{self.started:%Y%m%dT%H%M%SZ}",
            started=self.started,
            experiment={
                "name": self.name,
                "baseline": baseline,
                "rounds": self.rounds,
                "runs": self.runs,
                "configs": {
                    name: {"cmdline": config.cmdline, "share": config.share}
                    for name, config in self.configs.items()
                },
                "workloads": [{"name": name, "role": name, "options": {}} for name in self.workloads],
                "indices": self.indices,
            },
            name=self.name,
            baseline=baseline,
            configs=list(self.configs),
            indices=self.indices,
            metrics={
                workload: {
                    name: MetricRecord(unit=metric.unit, better=metric.better, primary=position == 0)
                    for position, (name, metric) in enumerate(metrics.items())
                }
                for workload, metrics in self.workloads.items()
            },
            plan=Plan(seed=self.seed, runs=self.runs, hosts={host: self._plan(host) for host in self.hosts}),
        )

    def _plan(self, host):
        configs = [name for name, config in self.configs.items() if config.on.get(host, config)]
        boots = [
            PlannedBoot(config=config, round=number)
            for number in range(1, self.rounds + 1)
            for config in self.random.sample(configs, len(configs))
        ]
        workloads = [
            PlannedWorkload(name=name, role=f"workload_{name}", options={}) for name in self.workloads
        ]
        return HostPlan(size=self.size, boots=boots, workloads=workloads)

    def _state(self, host, config):
        changes = (self.hosts[host] if isinstance(self.hosts, dict) else {}) | config.observed
        boot_id = str(uuid.UUID(int=self.random.getrandbits(128), version=4))
        return observed_state(host, config.cmdline, self.simulated, boot_id=boot_id, **changes)

    def _boot(self, host, number, planned):
        config, key = self.configs[planned.config], (host, planned.config, planned.round)
        config = config.on.get(host, config)
        outcome = self.faults.get(key, "ok")
        causes = {"ok": "", "rejected": "retbleed reads 'Mitigation: IBRS'", "failed": "did not come back"}
        boot = BootRecord(
            host=host,
            number=number,
            config=planned.config,
            round=planned.round,
            started=self.started + timedelta(seconds=BOOT_SECONDS * number),
            seconds=BOOT_SECONDS,
            outcome=outcome,
            cause=causes[outcome],
            requested=Request(
                cmdline=config.cmdline,
                full_cmdline=f"{HOME_CMDLINE} {config.cmdline}".strip(),
                windows=config.windows,
            ),
        )
        if outcome == "failed":
            return boot
        boot.observed = self._state(host, config)
        luck = self._noise(self.boot_noise)
        for workload in self.workloads:
            failed = (*key, workload) in self.faults
            speed = config.speed.get(workload, 1.0) if isinstance(config.speed, dict) else config.speed
            boot.workloads[workload] = WorkloadRecord(
                outcome="failed" if failed else "ok",
                cause="exit status 1" if failed else "",
                samples=self._samples(workload, 1000 if failed or outcome != "ok" else speed * luck),
                tool_version="1.0",
                seconds=10,
            )
        return boot

    def _samples(self, workload, speed):
        return {
            name: [
                metric.typical
                * (speed * self._noise(self.run_noise)) ** (1 if metric.better == "higher" else -1)
                for _ in range(self.runs)
            ]
            for name, metric in self.workloads[workload].items()
        }

    def _noise(self, spread):
        return math.exp(self.random.gauss(0, spread))


def write_sweep(results, **settings):
    """Write `results/NAME/SWEEP/` and return its SweepFolder. The settings are the fields of _Writer."""
    return _Writer(**settings).write(results)


def as_extended(folder, after, late=(), drift=1):
    """Rewrites a sweep as one that was extended after a round, on a machine `drift` times as fast by then.

    The extension adds the `late` configs, or else more rounds of all.
    """
    manifest = folder.read_manifest()
    new = {name: manifest.experiment["configs"].pop(name) for name in late}
    manifest.configs = [name for name in manifest.configs if name not in late]
    for host, plan in manifest.plan.hosts.items():
        boots = [
            boot
            for boot in folder.read_journal(host).boots
            if not late or boot.config == manifest.baseline or (boot.config in late) == (boot.round > after)
        ]
        folder.journal_file(host).unlink()
        for number, boot in enumerate(boots, start=1):
            for workload, record in boot.workloads.items() if boot.round > after else ():
                for metric, values in record.samples.items():
                    sign = 1 if manifest.metrics[workload][metric].better == "higher" else -1
                    values[:] = [value * drift**sign for value in values]
            folder.append_boot(boot.model_copy(update={"number": number}))
        planned = [PlannedBoot(config=boot.config, round=boot.round) for boot in boots]
        plan.boots = [boot for boot in planned if boot.round <= after]
        extension = Extension(
            started=manifest.started + timedelta(days=7),
            rounds=after,
            baseline=manifest.baseline,
            configs=new,
            first_boot=len(plan.boots) + 1,
            boots=planned[len(plan.boots) :],
        )
        write_record(folder.extension_file(host, 1), extension)
    folder.write_manifest(manifest)
    return folder
