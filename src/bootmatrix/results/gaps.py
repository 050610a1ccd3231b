"""Where a sweep's record falls short of its plan."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from bootmatrix.experiment.plan import HostPlan
from bootmatrix.results.curation import read_curation
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.losses import made_up_for
from bootmatrix.results.records import BootRecord, HostRecord


def sweep_gaps(sweep: SweepFolder, only: Collection[str] = ()) -> list[str]:
    """`only` names the slices that count."""
    curation = read_curation(sweep)
    return [
        gap
        for each in sweep.read_slices()
        if not only or each.manifest.slice in only
        for host, plan in each.manifest.plan.hosts.items()
        for gap in host_gaps(
            plan, *curation.apply("", sweep.read_host(host), sweep.read_journal(host).boots)[:2]
        )
    ]


def workload_problems(boots: Sequence[BootRecord]) -> list[str]:
    """Returns the first of each workload's problems that cost no samples, such as a refused artifact."""
    firsts: dict[str, str] = {}
    for boot in boots:
        for name, record in boot.workloads.items():
            if record.problems:
                firsts.setdefault(
                    name, f"{boot.host}: {name}, first in boot {boot.number}: {record.problems[0]}"
                )
    return list(firsts.values())


def host_gaps(plan: HostPlan, record: HostRecord, boots: Sequence[BootRecord]) -> list[str]:
    """Returns a sentence for each cause, and none if all went as planned and the host is home."""
    repaired = made_up_for(plan, record, boots)
    gaps = _faults_in_words(plan, record, [boot for boot in boots if boot.number not in repaired])
    missing = set(range(1, len(plan.boots) + 1)) - {*(boot.number for boot in boots), *record.dropped}
    if missing:
        cause = record.problem or "the sweep is still running, or was interrupted"
        gaps.append(f"{len(missing)} of {len(plan.boots)} boots are missing: {cause}")
    elif (problem := record.problem.removeprefix("given up: ")) and not any(problem in gap for gap in gaps):
        gaps.append(problem)
    if record.restore_problem or (record.away and not missing):
        gaps.append(f"not proven to be back on its default entry: {record.restore_problem or 'check it'}")
    return [f"{record.host}: {gap}" for gap in gaps]


def repaired_gaps(plan: HostPlan, record: HostRecord, boots: Sequence[BootRecord]) -> list[str]:
    """Returns the faults that a retry has made up for. They stay on record, but fail no sweep."""
    repaired = made_up_for(plan, record, boots)
    faults = _faults_in_words(plan, record, [boot for boot in boots if boot.number in repaired])
    return [f"{record.host}: {fault} (made up for by a retry)" for fault in faults]


def _faults_in_words(plan: HostPlan, record: HostRecord, boots: Sequence[BootRecord]) -> list[str]:
    rounds_by_fault: dict[tuple[str, str], list[str]] = defaultdict(list)
    for boot in boots:
        for fault in _faults(plan, record, boot):
            rounds_by_fault[boot.config, fault].append(str(boot.round))
    return [
        f"{config}, round{'s' * (len(rounds) > 1)} {', '.join(rounds)}: {fault}"
        for (config, fault), rounds in rounds_by_fault.items()
    ]


def control_gaps(plan: HostPlan, boots: Sequence[BootRecord]) -> list[str]:
    """Returns the failures of a control that the experiment did not ask for. They fail no sweep."""
    implied = [each.name for each in plan.workloads if each.implied]
    records = ((boot.host, boot.workloads.get(name)) for boot in boots for name in implied)
    causes = {record.cause: host for host, record in records if record and record.outcome == "failed"}
    return [
        f"{host}: the control failed, so a change of clock may go unseen: {cause}"
        for cause, host in causes.items()
    ]


def _faults(plan: HostPlan, record: HostRecord, boot: BootRecord) -> list[str]:
    if boot.outcome != "ok":
        return [f"{boot.outcome}: {boot.cause}"] if boot.applies else []
    faults = []
    for planned in (each for each in plan.workloads if not each.implied and record.was_due(each.name, boot)):
        workload = boot.workloads.get(planned.name)
        if workload is None:
            faults.append(f"{planned.name} is missing")
        elif workload.outcome != "ok":
            faults.append(f"{planned.name} {workload.outcome}: {workload.cause}")
    return faults
