"""What sweeps of 10, 20 and 40 hosts cost the controller. The hosts are simulated."""

import contextlib
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from common import ANSIBLE_PLAYBOOK, ROOT
from simulated_fleet.hosts import serving

from bootmatrix.util.errors import BootmatrixError

_FLEETS = (10, 20, 40)
LIMITS = {
    **{f"controller_cpu_s_per_boot_{hosts}": 1.0 for hosts in _FLEETS},
    "controller_mib_per_host": 35,
    "controller_cpu_late_vs_early": 1.15,
}

_PLUGINS = Path(__file__).with_name("simulated_fleet") / "connection"
_ROUNDS = 5
_CONFIGS = {"default": {}, "off": {"cmdline": "mitigations=off"}}
_WORKLOADS = ["syscall", "cpu", "memory"]
_SAMPLE_SECONDS = 2


@dataclass(frozen=True)
class _Sample:
    boots: int
    cpu_seconds: float
    mib: float


@dataclass(frozen=True)
class _Cost:
    cpu_seconds_per_boot: float
    """Of the whole command: with its start-up, the installs and the report."""
    mib: float
    late_vs_early: float
    seconds: float


def measure() -> dict[str, float]:
    costs = {hosts: sweep_cost(hosts) for hosts in _FLEETS}
    figures = {}
    for hosts, cost in costs.items():
        figures[f"controller_cpu_s_per_boot_{hosts}"] = cost.cpu_seconds_per_boot
        figures[f"controller_mib_{hosts}"] = cost.mib
        figures[f"sweep_seconds_{hosts}"] = cost.seconds
    per_host, fixed = np.polyfit(_FLEETS, [cost.mib for cost in costs.values()], 1)
    return figures | {
        "controller_mib_per_host": per_host,
        "controller_mib_200_extrapolated": fixed + 200 * per_host,
        "controller_cpu_late_vs_early": costs[_FLEETS[-1]].late_vs_early,
    }


def sweep_cost(hosts: int, rounds: int = _ROUNDS) -> _Cost:
    with tempfile.TemporaryDirectory() as name, serving(folder := Path(name), hosts) as variables:
        experiment = {"rounds": rounds, "configs": _CONFIGS, "workloads": _WORKLOADS}
        (folder / "bench.yml").write_text(json.dumps(experiment), encoding="utf-8")
        (folder / "hosts.yml").write_text(json.dumps({"lab": {"hosts": variables}}), encoding="utf-8")
        started = time.monotonic()
        samples = _watch_sweep(folder)
        seconds = time.monotonic() - started
    boots = hosts * rounds * len(_CONFIGS)
    if samples[-1].boots != boots:
        raise BootmatrixError(f"the sweep recorded {samples[-1].boots} boots of {boots}")
    # The first fifth holds the installs, and the last the way home and the report.
    counts, cpu = [each.boots for each in samples], [each.cpu_seconds for each in samples]
    early, late = np.diff(np.interp(np.array([0.2, 0.5, 0.8]) * boots, counts, cpu))
    return _Cost(cpu[-1] / boots, max(each.mib for each in samples), late / early, seconds)


def _watch_sweep(folder: Path) -> list[_Sample]:
    """`ansible-playbook matrix.yml` with the checkout's own ansible.cfg."""
    options = {"experiment": str(folder / "bench.yml"), "results": str(folder / "results")}
    command = [*ANSIBLE_PLAYBOOK, "matrix.yml", "-i", str(folder / "hosts.yml"), "-e", json.dumps(options)]
    environment = {name: text for name, text in os.environ.items() if not name.startswith("INFLUX_")}
    environment["ANSIBLE_CONNECTION_PLUGINS"] = str(_PLUGINS)
    samples = []
    with (folder / "log").open("w+", errors="replace") as log:
        playbook = subprocess.Popen(
            command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        # Until it is waited for, a process that has ended still tells its CPU time and its children's.
        while not os.waitid(os.P_PID, playbook.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            samples.append(_sample(playbook.pid, folder))
            time.sleep(_SAMPLE_SECONDS)
        samples.append(_sample(playbook.pid, folder))
        if playbook.wait():
            log.seek(0)
            raise BootmatrixError(f"the sweep failed:\n{log.read()[-4000:]}")
    return samples


def _sample(pid: int, folder: Path) -> _Sample:
    playbook = psutil.Process(pid)
    cpu_seconds, kib = 0.0, 0
    for process in [playbook, *playbook.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess, OSError, IndexError):
            cpu_seconds += sum(process.cpu_times()[:4])
            kib += int(Path(f"/proc/{process.pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
    journals = (folder / "results").glob("*/*/hosts/*/journal.jsonl")
    return _Sample(sum(file.read_bytes().count(b"\n") for file in journals), cpu_seconds, kib / 1024)
