"""Starting the process that pushes a sweep's boots as they are recorded.

Ansible loads this before it forks, so it must not import polars.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from bootmatrix.util.processes import ProcessId


def follow(sweep_folder: Path, owner: ProcessId, run: str = "") -> None:
    """Does nothing unless INFLUX_URL is set. Never waits or fails: the sweep's end pushes everything."""
    if not os.environ.get("INFLUX_URL", "").strip():
        return
    # -P keeps the working folder off the module path. The folder stays, for a relative INFLUX_CA_CERT.
    follower = [sys.executable, "-P", "-m", "bootmatrix.outputs.influx.follower"]
    with suppress(OSError):
        subprocess.Popen(
            [*follower, sweep_folder.absolute(), owner.model_dump_json(), run],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
