"""Whether time and memory follow the number of samples, whatever their shape.

Each job is a whole command on synthetic results, at its full size and at a tenth of it. Its CPU time is
given in units of another job's in the same run, so that the limits hold on any machine.
"""

import itertools
import math
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from common import BOOTMATRIX, Run, synthetic_table, test_support, timed, with_bytecode

from bootmatrix.util.errors import BootmatrixError

LIMITS = {
    "growth_configs_units": 4,
    "growth_configs_peak_mib": 512,
    "growth_report_units": 6,
    "growth_changes_units": 10,
    "growth_advise_units": 2,
    **{
        f"growth_{name}_tenfold": 12
        for name in ("hosts", "configs", "report", "changes", "folders", "advise")
    },
}
"""The most that each figure may be."""


@dataclass(frozen=True)
class Job:
    command: tuple[str, ...]
    """The source is added to these words. They run in a scratch folder."""
    write: Callable[[Path, int], None]
    """Writes the source for a size."""
    size: int
    is_done: Callable[[str, int], bool]
    """Says from the output and the size whether the work was done. Skipping it would look fast."""
    unit: str = "hosts"
    """The job whose CPU time counts as 1."""
    repeats: int = 3


def _table(**sizes: int) -> dict[str, int]:
    return {"night": 1, "host": 1, "round": 3, "config": 4, "workload": 3, "run": 1} | sizes


def _write_hosts(file: Path, hosts: int) -> None:
    synthetic_table(_table(host=hosts)).write_csv(file)


def _write_configs(file: Path, configs: int) -> None:
    synthetic_table(_table(config=configs)).write_csv(file)


def _write_fleet(results: Path, hosts: int) -> None:
    """A sweep's folder, as its records give a report more to show than a table does."""
    sweeps = test_support("sweeps")
    workloads = {f"workload{number}": {"time": sweeps.Metric(1000, "ns", "lower")} for number in range(10)}
    sweeps.write_sweep(results, hosts=[f"host{at}" for at in range(hosts)], workloads=workloads, rounds=3)


def _has_every_chart(page: str, hosts: int) -> bool:
    files = re.findall(r'data-file="(host\d+)\S*-(heat-map|intervals)\.svg"', page)
    return len(set(files)) == 2 * hosts


_HOSTS_OF_NIGHTS = 20


def _write_nights(file: Path, nights: int) -> None:
    """Half way through, one workload becomes a fifth slower on every host."""
    import polars as pl

    table = synthetic_table(_table(night=nights, host=_HOSTS_OF_NIGHTS, config=2, workload=15))
    is_slower = (pl.col("time").rank("dense") > nights // 2) & (pl.col("workload") == "workload0")
    table.with_columns(value=(pl.col("value") * (1 + is_slower / 5)).round(2)).write_csv(file)


def _write_folders(results: Path, nights: int) -> None:
    """The same history as the folders that a nightly job leaves, with a record of every boot."""
    sweeps = test_support("sweeps")
    hosts = [f"host{at}" for at in range(_HOSTS_OF_NIGHTS)]
    workloads = {f"workload{number}": {"time": sweeps.Metric(1000, "ns", "lower")} for number in range(15)}
    for night in range(nights):
        config = sweeps.Config(speed={"workload0": 1 / 1.2 if night >= nights // 2 else 1})
        settings = {"started": sweeps.STARTED + timedelta(days=night), "seed": night, "rounds": 3, "runs": 1}
        configs = dict.fromkeys(("config0", "config1"), config)
        sweeps.write_sweep(results, hosts=hosts, configs=configs, workloads=workloads, **settings)


def _has_every_step(output: str, _: int) -> bool:
    return _names("host", output) == _HOSTS_OF_NIGHTS


_SWITCHES = {
    "pti=off": "meltdown",
    "retbleed=off": "retbleed",
    "spectre_v2=off": "spectre_v2",
    "spec_store_bypass_disable=off": "spec_store_bypass",
    "mds=off": "mds",
    "mmio_stale_data=off": "mmio_stale_data",
    "tsx_async_abort=off": "tsx_async_abort",
    "srbds=off": "srbds",
    "gather_data_sampling=off": "gather_data_sampling",
}


def _write_sweep(results: Path, configs: int) -> None:
    """A sweep's folder with five rounds of one host. Each mitigation that a config turns off gains it 2%."""
    sweeps, attributed = test_support("sweeps"), test_support("attributed")
    sets = (each for size in range(len(_SWITCHES)) for each in itertools.combinations(_SWITCHES, size))
    chosen = {}
    for number, off in enumerate(itertools.islice(sets, configs)):
        statuses = {_SWITCHES[argument]: "Vulnerable" for argument in off}
        state = attributed.observed(test_support("states").SKYLAKE, **statuses)
        chosen[f"config{number}"] = sweeps.Config(" ".join(off), 1.02 ** len(off), state)
    sweeps.write_sweep(results, configs=chosen)


def _names(kind: str, output: str) -> int:
    return len(set(re.findall(rf"\b{kind}\d+\b", output)))


def _has_every_config(output: str, configs: int) -> bool:
    return _names("config", output) == configs


JOBS = {
    "hosts": Job(("compare",), _write_hosts, 1024, lambda output, size: _names("host", output) == size),
    "configs": Job(("compare",), _write_configs, 4096, _has_every_config),
    "report": Job(("report", "--output=-"), _write_fleet, 200, _has_every_chart),
    "changes": Job(("changes",), _write_nights, 365, _has_every_step),
    "folders": Job(("changes",), _write_folders, 365, _has_every_step, repeats=1),
    "sweep": Job(("compare",), _write_sweep, 400, _has_every_config),
    # Every config keeps this protection, so that all are rivals.
    "advise": Job(
        ("advise", "--require=spectre_v1", "--format=json"),
        _write_sweep,
        400,
        _has_every_config,
        unit="sweep",
    ),
}


def _sizes(job: Job) -> tuple[int, int]:
    return job.size, math.ceil(job.size / 10)


def measure() -> dict[str, float]:
    """Times are of the CPU, with start-up, and the best of a few runs that take turns."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # In a child, because a process that is started inherits its parent's peak memory.
        subprocess.run([sys.executable, __file__, folder], check=True)
        runs: dict[tuple[str, int], list[Run]] = defaultdict(list)
        for turn in range(max(job.repeats for job in JOBS.values())):
            for name, job in JOBS.items():
                for size in _sizes(job) if turn < job.repeats else ():
                    runs[name, size].append(_run(folder, name, size))
    cpu = {case: min(run.cpu_seconds for run in its_runs) for case, its_runs in runs.items()}
    figures: dict[str, float] = {}
    for name, job in JOBS.items():
        full, tenth = ((name, size) for size in _sizes(job))
        figures |= {
            f"growth_{name}_cpu_seconds": cpu[full],
            f"growth_{name}_units": cpu[full] / cpu[job.unit, JOBS[job.unit].size],
            f"growth_{name}_tenfold": cpu[full] / cpu[tenth],
            f"growth_{name}_peak_mib": runs[full][-1].peak_mib,
        }
    return figures


def _run(folder: Path, name: str, size: int) -> Run:
    job = JOBS[name]
    run = timed([*BOOTMATRIX, *job.command, f"{name}-{size}"], with_bytecode(folder), folder)
    if not job.is_done(run.output, size):
        raise BootmatrixError(f"the job '{name}' of size {size} left results out:\n{run.output[:2000]}")
    return run


def _write_sources(folder: Path) -> None:
    for name, job in JOBS.items():
        for size in _sizes(job):
            job.write(folder / f"{name}-{size}", size)


if __name__ == "__main__":
    _write_sources(Path(sys.argv[1]))
