"""Where two records differ in what ran, or in the machine that ran it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from bootmatrix.host.machine import cpu_text, machine_differences
from bootmatrix.results.records import HostRecord
from bootmatrix.util.quoting import printable

# Ansible loads this module before it forks, so it must not import Polars.
if TYPE_CHECKING:
    from bootmatrix.results.dataset import Sweep

_MOST_FILES = 5


def recorded_machine(record: HostRecord) -> dict[str, str]:
    """Sweeps of earlier releases recorded only the CPU."""
    cpu = cpu_text(record.home.cpu) if record.home else ""
    return ({"CPU": cpu} if cpu else {}) | record.machine


def changed_files(then: Mapping[str, str], now: Mapping[str, str]) -> str:
    """Says how two sets of a workload's digests differ, or returns an empty text."""
    changes = [
        f"{printable(name)} was {'added' if name not in then else 'edited' if name in now else 'removed'}"
        for name in sorted({*then, *now})
        if then.get(name) != now.get(name)
    ]
    more = len(changes) - _MOST_FILES
    return ", ".join(changes[:_MOST_FILES]) + f", and {more} more" * (more > 0)


def unlike_sweeps(sweeps: Iterable["Sweep"]) -> Iterator[str]:
    """Yields warnings of other hardware or files between sweeps that are compared with each other."""
    machines: dict[str, tuple[str, dict[str, str]]] = {}
    files: dict[str, tuple[str, dict[str, str]]] = {}
    for sweep in sweeps:
        name, doubt = sweep.manifest.sweep, "so a difference between the two may be due to that"
        for host, record in sweep.hosts.items():
            machine = recorded_machine(record)
            first, then = machines.setdefault(host, (name, machine))
            if differences := "; ".join(machine_differences(then, machine)):
                yield f"{host}: had other hardware in {name} than in {first} ({differences}), {doubt}"
        for workload, digests in sweep.manifest.digests.items():
            first, then = files.setdefault(workload, (name, digests))
            if differences := changed_files(then, digests):
                yield f"{workload} ran with other files in {name} than in {first} ({differences}), {doubt}"
