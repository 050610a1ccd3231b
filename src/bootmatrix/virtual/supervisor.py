"""The process that keeps one guest powered: it starts a fresh QEMU after each reboot."""

import contextlib
import signal
import subprocess
import sys
from pathlib import Path

from pydantic import BaseModel

from bootmatrix.util.processes import ProcessId


class Launch(BaseModel):
    command: list[str]
    added_options: Path
    owner: ProcessId | None
    """The guest is stopped when this process has ended, however it ended."""


def supervise(orders: Launch) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    while True:
        added = orders.added_options.read_text(encoding="utf-8") if orders.added_options.exists() else ""
        qemu = subprocess.Popen([*orders.command, *added.splitlines()])
        try:
            while qemu.returncode is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    qemu.wait(timeout=1)
                if orders.owner and not orders.owner.is_alive():
                    return 0
        finally:
            qemu.kill()
            qemu.wait()
        # Death by a signal is a power cut, and the guest starts again. An error would only repeat.
        if qemu.returncode > 0:
            return qemu.returncode


if __name__ == "__main__":
    sys.exit(supervise(Launch.model_validate_json(sys.argv[1])))
