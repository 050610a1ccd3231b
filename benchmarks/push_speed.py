"""How quickly `bootmatrix push` copies a million synthetic samples to a real InfluxDB on this machine."""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from bootmatrix.util.errors import BootmatrixError

sys.path.append(str(Path(__file__).parents[1] / "scripts"))

local_influxdb = importlib.import_module("local_influxdb").local_influxdb

BOOTMATRIX = Path(sys.executable).with_name("bootmatrix")

SHAPES = {
    # One sweep with very many series.
    "sweep": {"night": 1, "host": 170, "round": 5, "config": 4, "workload": 100, "run": 3},
    # The rebuilding of a database, which includes the search for changes.
    "history": {"night": 62, "host": 20, "round": 3, "config": 3, "workload": 30, "run": 3},
}

LIMITS = {
    f"push_{shape}_{name}": most for shape in SHAPES for name, most in (("seconds", 60), ("peak_mib", 1024))
}
"""The most that each figure may be."""


def measure() -> dict[str, float]:
    """One push of each shape to an empty server. Seconds are wall-clock, and memory is the client's."""
    return {f"push_{shape}_{name}": figure for shape in SHAPES for name, figure in _push(shape).items()}


def _push(shape: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name, local_influxdb(Path(name, "server")) as server:
        table = Path(name, "samples.csv")
        # In a child, because a process that is started inherits its parent's peak memory.
        samples = int(subprocess.check_output([sys.executable, __file__, shape, table]))
        start = time.perf_counter()
        process = subprocess.Popen(
            [BOOTMATRIX, "push", table], env=os.environ | server.environment, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        of_server = psutil.Process(server.pid).cpu_times()
        stored = sum(row["count"] for row in server.query('SELECT count("value") FROM "sample"'))
    if process.returncode or stored != samples:
        raise BootmatrixError(
            f"the push ended with {process.returncode}, and stored {stored:,} of {samples:,}."
        )
    return {
        "samples": samples,
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "server_cpu_seconds": of_server.user + of_server.system,
        "peak_mib": usage.ru_maxrss / 1024,
    }


def _write_table(sizes: dict[str, int], file: Path) -> int:
    import numpy as np
    import polars as pl

    random = np.random.default_rng(1)
    shape = tuple(sizes.values())
    typical = random.uniform(4, 10, (sizes["host"], 1, 1, sizes["workload"], 1))
    costs = random.exponential(0.03, (sizes["host"], 1, sizes["config"], sizes["workload"], 1))
    logs = typical + costs + random.normal(0, 0.01, (*shape[:4], 1, 1)) + random.normal(0, 0.005, shape)
    numbers = pl.DataFrame(dict(zip(sizes, np.indices(shape).reshape(len(shape), -1), strict=True)))
    numbers.select(
        *(pl.format(name + "{}", name).alias(name) for name in ("host", "config", "workload")),
        round=pl.col("round") + 1,
        metric=pl.lit("time"),
        value=np.exp(logs).round(2).ravel(),
        unit=pl.lit("ns"),
        better=pl.lit("lower"),
        time=pl.date(2025, 1, 1) + pl.duration(days="night"),
    ).write_csv(file)
    return numbers.height


if __name__ == "__main__":
    print(_write_table(SHAPES[sys.argv[1]], Path(sys.argv[2])))
