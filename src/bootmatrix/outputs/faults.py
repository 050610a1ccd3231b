"""What the records of sweeps hold against each host: lost boots and workloads, and a missed way home."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from bootmatrix.results.dataset import Sweep

if TYPE_CHECKING:
    from bootmatrix.results.records import BootRecord, HostRecord

MISSING = "missing"


@dataclass(frozen=True)
class Fault:
    sweep: str
    outcome: str
    cause: str
    config: str
    rounds: list[int]
    workload: str = ""
    """The workload is empty if the whole boot is meant."""
    output: str = ""
    boot: BootRecord | None = None
    """The record of a boot that was lost as a whole."""


@dataclass
class Attendance:
    """What one host was to do, and what became of it."""

    boots: list[BootRecord] = field(default_factory=list)
    """The boots of configs that do not apply are in no list and no count."""
    due: Counter[str] = field(default_factory=Counter)
    """The number of boots that each config was to have."""
    faults: list[Fault] = field(default_factory=list)
    left_out: dict[tuple[str, str], str] = field(default_factory=dict)
    """Why a config or workload does not apply here, by its kind and name."""
    problems: list[str] = field(default_factory=list)
    """Why the host was refused or given up."""
    not_home: str = ""


def attendance(sweeps: Iterable[Sweep]) -> dict[str, Attendance]:
    """A host that no sweep names has an empty entry."""
    hosts: dict[str, Attendance] = defaultdict(Attendance)
    for sweep in sweeps:
        boots = defaultdict(list)
        for boot in sweep.boots:
            boots[boot.host].append(boot)
        for name in sweep.manifest.plan.hosts:
            _add(hosts[name], sweep, sweep.hosts[name], boots[name])
    return hosts


def _add(host: Attendance, sweep: Sweep, record: HostRecord, boots: list[BootRecord]) -> None:
    plan = sweep.manifest.plan.hosts[record.host]
    moot = {boot.config: boot.cause for boot in boots if not boot.applies}
    host.left_out |= {(skip.kind, skip.name): skip.reason for skip in plan.skipped}
    host.left_out |= {("config", name): cause for name, cause in moot.items()}
    for boot in (boot for boot in boots if boot.applies):
        host.boots.append(boot)
        host.due[boot.config] += 1
        host.faults += _of_boot(sweep, record, boot)
    accounted_for = {*(boot.number for boot in boots), *record.dropped}
    missing: dict[str, list[int]] = {}
    for number, planned in enumerate(plan.boots, start=1):
        config = sweep.name_on(record.host, planned.config)
        if number not in accounted_for and config not in moot:
            host.due[config] += 1
            missing.setdefault(config, []).append(planned.round)
    cause = record.problem or "the sweep is still running, or was interrupted"
    host.faults += [Fault(sweep.manifest.sweep, MISSING, cause, *each) for each in missing.items()]
    host.problems += filter(None, [record.problem])
    unproven = "the sweep is still running, or ended without sending it home" * record.away
    host.not_home = record.restore_problem or unproven or host.not_home


def _of_boot(sweep: Sweep, host: HostRecord, boot: BootRecord) -> Iterator[Fault]:
    whole = Fault(sweep.manifest.sweep, boot.outcome, boot.cause, boot.config, [boot.round])
    if boot.outcome != "ok":
        yield replace(whole, boot=boot)
        return
    for name in (each.name for each in sweep.manifest.plan.hosts[boot.host].workloads):
        record = boot.workloads.get(name)
        if not host.was_due(name, boot):
            continue
        if record is None:
            yield replace(whole, outcome=MISSING, cause="the boot has no record of it", workload=name)
        elif record.outcome != "ok":
            yield replace(
                whole, outcome=record.outcome, cause=record.cause, workload=name, output=record.output
            )
