"""How quickly `bootmatrix push` copies a million synthetic samples to a real InfluxDB on this machine."""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from common import synthetic_table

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


if __name__ == "__main__":
    table = synthetic_table(SHAPES[sys.argv[1]])
    table.write_csv(sys.argv[2])
    print(table.height)
