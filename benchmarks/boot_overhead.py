"""A boot of a guest by bootmatrix, against the same by a bare SSH script and by a plain play."""

import json
import re
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from common import ANSIBLE_PLAYBOOK, BOOTMATRIX, output_of

from bootmatrix.host.shell import HOST_FOLDER
from bootmatrix.results.folder import find_sweeps
from bootmatrix.util import shipped
from bootmatrix.virtual import power
from bootmatrix.virtual.guests import GUESTS
from bootmatrix.workloads.catalog import default_catalog

LIMITS = {"boot_vs_floor": 1.10}

_GUEST = GUESTS["skylake"]
_INVENTORY = ("-i", str(shipped.VIRTUAL_INVENTORY))
_TURNS = 2
_BOOTS = 3
_RUNS = 3
_PROGRAMS = {"syscall": "primitives", "control": "control"}
_SETTLING = "systemctl is-system-running --wait"
_FLOOR = """
old=$("$@" cat /proc/sys/kernel/random/boot_id)
"$@" systemctl reboot
until new=$("$@" cat /proc/sys/kernel/random/boot_id) && [ "$new" != "$old" ]; do sleep 0.2; done
"$@" '{commands}'
"""
_UNDO_PLAIN_PLAY = "sed -i /bootmatrix_bench=/d /etc/default/grub && update-grub"


def measure() -> dict[str, float]:
    """The three take turns, so that a drift in the machine's speed falls on all."""
    was_up = power.running(_GUEST)
    power.start(_GUEST, print)
    try:
        power.wait_for_ssh(_GUEST)
        ours, floors, plays = [], [], []
        for _ in range(_TURNS):
            with tempfile.TemporaryDirectory() as name:
                ours += _sweep_boots(folder := Path(name))
                floors += [_floor_boot(folder) for _ in range(_BOOTS)]
                plays += _plain_boots(folder)
    finally:
        if not was_up:
            power.stop(_GUEST)
    boot, floor, play = map(statistics.median, (ours, floors, plays))
    return {
        "boot_seconds": boot,
        "floor_seconds": floor,
        "plain_play_seconds": play,
        "boot_vs_floor": boot / floor,
        "boot_vs_plain_play": boot / play,
    }


def _sweep_boots(folder: Path) -> list[float]:
    """From one boot's start to the next one's, which leaves nothing of the playbook's own time out."""
    experiment = {"rounds": _BOOTS + 1, "runs": _RUNS, "configs": {"default": {}}, "workloads": ["syscall"]}
    (folder / "bench.yml").write_text(json.dumps(experiment | {"hosts": _GUEST.name}), encoding="utf-8")
    output_of([*BOOTMATRIX, "run", "bench.yml", *_INVENTORY], folder)
    boots = find_sweeps(folder / "results")[0].read_journal(_GUEST.name).boots
    return [(later.started - earlier.started).total_seconds() for earlier, later in pairwise(boots)]


def _floor_boot(folder: Path) -> float:
    script = _FLOOR.format(commands="; ".join([_SETTLING, *_workload_commands()]))
    program, *arguments = _GUEST.ssh_command
    sharing = ["-o", "ControlMaster=auto", "-o", "ControlPersist=60", "-o", f"ControlPath={folder}/ssh"]
    started = time.monotonic()
    output_of(["sh", "-c", script, "floor", program, *sharing, *arguments], folder)
    return time.monotonic() - started


def _plain_boots(folder: Path) -> list[float]:
    variables = {"settling": _SETTLING, "workloads": _workload_commands()}
    play = Path(__file__).with_name("plain_play.yml")
    command = [*ANSIBLE_PLAYBOOK, str(play), *_INVENTORY, "--limit", _GUEST.name, "-e", json.dumps(variables)]
    try:
        output = "".join(output_of(command, folder) for _ in range(_BOOTS))
    finally:
        output_of([*_GUEST.ssh_command, _UNDO_PLAIN_PLAY], folder)
    return [float(seconds) for seconds in re.findall(r"took ([\d.]+) s", output)]


def _workload_commands() -> list[str]:
    """The warm-up and the timed runs of the programs that the sweep has installed."""
    return [
        f"cd {HOST_FOLDER}/work && for run in $(seq 0 {_RUNS}); do {HOST_FOLDER}/bin/{program} "
        f"{default_catalog(None).find(workload).options_for('quick', {})['seconds']} || exit; done"
        for workload, program in _PROGRAMS.items()
    ]
