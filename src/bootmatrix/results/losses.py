"""The rounds that each config has lost on a host, and how far retries have made up for them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from bootmatrix.experiment.plan import HostPlan
from bootmatrix.results.records import BootRecord, HostRecord


def rounds_owed(
    plan: HostPlan, record: HostRecord, boots: Sequence[BootRecord], baseline: str, *, hopeful: bool = False
) -> dict[str, int]:
    """Returns how many rounds each config lacks. A round in which the baseline failed is lost to all.

    With `hopeful`, a retry that is still to run counts as if it had gone well.
    """
    recorded, retries, dropped = {boot.number: boot for boot in boots}, plan.retries, set(record.dropped)
    moot = {boot.config for boot in boots if not boot.applies}
    of_baseline = {boot.round: at for at, boot in enumerate(plan.boots, 1) if boot.config == baseline}
    shared = {boot.round for boot in plan.boots if boot.config not in (baseline, *moot)}
    workloads = [each.name for each in plan.workloads if not each.implied]
    to_come = set(range(1, len(plan.boots) + 1)) - dropped if hopeful else set()
    owed: dict[str, Counter[str]] = defaultdict(Counter)
    for number, planned in enumerate(plan.boots, 1):
        is_partner = planned.config == baseline and planned.round in shared and number not in retries
        if is_partner or planned.config in moot or number in dropped:
            continue
        pair = {at: recorded.get(at) for at in (number, of_baseline.get(planned.round, number))}
        for name in (name for name in workloads if record.runs_in(name, planned.round)):
            is_lost = any(
                boot and name not in boot.excluded and not _has(boot, name) for boot in pair.values()
            )
            is_whole = all(_has(boot, name) if boot else at in to_come for at, boot in pair.items())
            owed[planned.config][name] += -is_whole if number in retries else is_lost
    return {config: most for config, lost in owed.items() if (most := max(lost.values())) > 0}


def made_up_for(plan: HostPlan, record: HostRecord, boots: Sequence[BootRecord]) -> set[int]:
    """Returns the numbers of the boots whose faults, if they had any, have cost no round in the end."""
    if not (retries := plan.retries):
        return set()
    baseline, last = plan.extensions[-1].baseline, max(retries)
    owed = rounds_owed(plan, record, boots, baseline)
    return {
        boot.number
        for boot in boots
        if boot.number < last and not (owed if boot.config == baseline else boot.config in owed)
    }


def _has(boot: BootRecord, workload: str) -> bool:
    return boot.outcome == "ok" and workload in boot.workloads and boot.workloads[workload].outcome == "ok"
