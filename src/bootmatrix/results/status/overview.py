"""The status of a whole results folder."""

import shlex
from pathlib import Path

from bootmatrix.results.status.away import away_hosts
from bootmatrix.results.status.listing import list_sweeps
from bootmatrix.results.status.model import Status
from bootmatrix.results.status.progress import sweep_status


def read_status(results: Path, last: int | None) -> Status:
    """Reads the `last` sweeps in full, and however old, those that run or that left a host away."""
    sweeps = list_sweeps(results)
    away = away_hosts(sweeps)
    to_blame = {host.folder for host in away}
    shown = [
        sweep
        for age, sweep in enumerate(sweeps)
        if last is None or age < last or sweep.is_running or str(sweep.folder.path) in to_blame
    ]
    shown.sort(key=lambda sweep: not sweep.is_running)
    restore = ["bootmatrix", "restore", "--limit", ",".join(host.host for host in away)]
    return Status(
        not_home=away,
        restore=shlex.join(restore) if away else "",
        sweeps=[sweep_status(sweep) for sweep in shown],
        not_shown=len(sweeps) - len(shown),
    )
