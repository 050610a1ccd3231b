"""`make demo`: a sweep of two guests, pushed to an InfluxDB that runs only for as long as this does."""

import os
import signal
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from local_influxdb import local_influxdb

from bootmatrix.results.folder import SweepFolder
from bootmatrix.util.errors import BootmatrixError

CHECKOUT = Path(__file__).resolve().parents[1]
PLAYBOOK = [str(Path(sys.executable).with_name("ansible-playbook")), "matrix.yml", "-i", "inventory/virtual"]


def demo(folder: Path, playbook_command: list[str]) -> int:
    sweep_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}"
    with tempfile.TemporaryDirectory() as data, local_influxdb(Path(data)) as server:
        print(f"InfluxDB is at {server.url} until the demo ends.", flush=True)
        command = [*playbook_command, "-e", f"sweep_id={sweep_id}"]
        with subprocess.Popen(command, cwd=folder, env=os.environ | server.environment) as playbook:
            # Ctrl-C reaches the playbook too, which then needs time to stop the guests.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        if playbook.returncode:
            return playbook.returncode
        pushed = sum(row["count"] for row in server.query('SELECT count("value") FROM "sample"'))
    stored = count_samples(SweepFolder(folder / "results" / "demo" / sweep_id))
    if pushed != stored:
        raise BootmatrixError(f"InfluxDB holds {pushed} samples, and the disk {stored}. Please report this.")
    print(f"Read back from InfluxDB: all {stored} samples.")
    return 0


def count_samples(sweep: SweepFolder) -> int:
    return sum(
        len(values)
        for host in sweep.read_manifest().plan.hosts
        for boot in sweep.read_journal(host).boots
        for workload in boot.workloads.values()
        for values in (workload.samples | workload.costs).values()
    )


if __name__ == "__main__":
    try:
        sys.exit(demo(CHECKOUT, PLAYBOOK))
    except BootmatrixError as error:
        sys.exit(f"error: {error}")
