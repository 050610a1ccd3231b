"""How near the estimate of `plan` comes to the time of a sweep that is repeated on idle guests."""

import json
import tempfile
import time
from pathlib import Path

from common import BOOTMATRIX, output_of

from bootmatrix.util import shipped
from bootmatrix.virtual import power
from bootmatrix.virtual.guests import GUESTS

LIMITS = {"estimate_error": 0.15}

_HOSTS = ("skylake", "zen")
_EXPERIMENT = {
    "hosts": list(_HOSTS),
    "rounds": 2,
    "runs": 2,
    "configs": {"default": {}, "off": {"cmdline": "mitigations=off"}},
    "workloads": ["syscall", "postmark"],
}


def measure() -> dict[str, float]:
    """The time is that of the whole command, with its start-up and its report."""
    down = [GUESTS[host] for host in _HOSTS if not power.running(GUESTS[host])]
    try:
        for guest in down:
            power.start(guest, print)
        for guest in down:
            power.wait_for_ssh(guest)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "bench.yml").write_text(json.dumps(_EXPERIMENT), encoding="utf-8")
            _bootmatrix(folder, "run")
            estimate = max(
                json.loads(_bootmatrix(folder, "plan", "--format=json"))["estimated_seconds"].values()
            )
            started = time.monotonic()
            _bootmatrix(folder, "run")
            taken = time.monotonic() - started
    finally:
        for guest in down:
            power.stop(guest)
    return {"estimate_seconds": estimate, "sweep_seconds": taken, "estimate_error": abs(estimate / taken - 1)}


def _bootmatrix(folder: str, command: str, *options: str) -> str:
    arguments = [command, "bench.yml", "-i", str(shipped.VIRTUAL_INVENTORY), *options]
    return output_of([*BOOTMATRIX, *arguments], Path(folder))
