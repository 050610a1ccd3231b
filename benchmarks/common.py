"""What several benchmarks need."""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from bootmatrix.util.errors import BootmatrixError

if TYPE_CHECKING:
    import polars as pl

ROOT = Path(__file__).parents[1]
BOOTMATRIX = (sys.executable, "-m", "bootmatrix")
ANSIBLE_PLAYBOOK = (sys.executable, "-m", "ansible.cli.playbook")


def test_support(name: str) -> ModuleType:
    """Synthetic sweeps and stand-ins belong to the tests."""
    if (tests := str(ROOT / "tests")) not in sys.path:
        sys.path.append(tests)
    return importlib.import_module(f"support.{name}")


def output_of(command: Sequence[str], folder: Path, environment: Mapping[str, str] | None = None) -> str:
    # Files and not pipes, which SSH's shared connection would hold open.
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+", errors="replace") as log:
        finished = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=log
        )
        output.seek(0)
        log.seek(0)
        if finished.returncode:
            raise BootmatrixError(f"a benchmark's step failed:\n{output.read()}{log.read()}")
        return output.read()


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str


def timed(command: Sequence[str | Path], environment: dict[str, str], folder: Path | None = None) -> Run:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=messages, env=environment, cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            raise BootmatrixError(f"{command[0]} failed: {messages.read().decode(errors='replace')}")
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read().decode())


def with_bytecode(folder: Path) -> dict[str, str]:
    """An installed package has its bytecode, whatever this shell says about writing it."""
    return os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "pyc")}


def synthetic_table(sizes: Mapping[str, int]) -> "pl.DataFrame":
    """`sizes` counts each of night, host, round, config, workload and run, in that order."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(1)
    shape = tuple(sizes.values())
    typical = random.uniform(4, 10, (sizes["host"], 1, 1, sizes["workload"], 1))
    costs = random.exponential(0.03, (sizes["host"], 1, sizes["config"], sizes["workload"], 1))
    logs = typical + costs + random.normal(0, 0.01, (*shape[:4], 1, 1)) + random.normal(0, 0.005, shape)
    numbers = pl.DataFrame(dict(zip(sizes, np.indices(shape).reshape(len(shape), -1), strict=True)))
    return numbers.select(
        *(pl.format(name + "{}", name).alias(name) for name in ("host", "config", "workload")),
        round=pl.col("round") + 1,
        metric=pl.lit("time"),
        value=np.exp(logs).round(2).ravel(),
        unit=pl.lit("ns"),
        better=pl.lit("lower"),
        time=pl.date(2025, 1, 1) + pl.duration(days="night"),
    )
