"""Adding rounds, configs and retries to a sweep. They go in new rounds, each with a boot of the baseline."""

from collections import Counter
from datetime import UTC, datetime

from pydantic import BaseModel

from bootmatrix.axes.config import Config
from bootmatrix.experiment.plan import Extension, HostPlan, PlannedBoot
from bootmatrix.experiment.planner import shuffled_boots
from bootmatrix.results.curation import read_curation
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.losses import rounds_owed
from bootmatrix.results.records import HostRecord


class Growth(BaseModel):
    """What a resume asks of one host beyond its plan. It goes on record once the host is found unchanged."""

    plan: HostPlan
    """The host's plan before this."""
    fresh: HostPlan
    """The plan that the file would get in a new sweep."""
    configs: dict[str, Config]
    """The configs that are new to the host."""
    baseline: str
    seed: int
    rounds: int
    has_more_rounds: bool
    """Whether `rounds` is above what the sweep began with. Until then, a budget's last word stands."""
    retry: bool


def plan_extension(growth: Growth, plan: HostPlan, folder: SweepFolder, host: str) -> Extension | None:
    """Returns None if the host's plan has all that is asked for."""
    baseline = growth.baseline
    record, boots, owed = folder.read_host(host), folder.read_journal(host).boots, Counter[str]()
    if growth.retry:
        # A failure that was excluded has still cost a round, and a retry that was excluded has made up none.
        for view in ((record, boots), read_curation(folder).apply("", record, boots)[:2]):
            owed |= Counter(rounds_owed(plan, *view, baseline, hopeful=True))
    moot = {boot.config for boot in boots if not boot.applies}
    wanted = owed + _rounds_lacking(growth, plan, record, moot)
    if not wanted:
        return None
    wanted[baseline] = max(wanted.values())
    groups = {name: group for name, group in growth.fresh.groups.items() if name in growth.configs}
    last_round = max(boot.round for boot in plan.boots)
    added = _interleaved(wanted, plan.groups | groups, growth, host, last_round)
    return Extension(
        started=datetime.now(UTC),
        rounds=growth.rounds,
        baseline=baseline,
        configs={name: config.model_dump(mode="json") for name, config in growth.configs.items()},
        first_boot=len(plan.boots) + 1,
        boots=added,
        retries=[
            number
            for number, boot in enumerate(added, len(plan.boots) + 1)
            if boot.round - last_round <= owed[boot.config]
        ],
        skipped=[
            each for each in growth.fresh.skipped if each.kind == "config" and each.name in growth.configs
        ],
        groups=groups,
    )


def _rounds_lacking(growth: Growth, plan: HostPlan, record: HostRecord, moot: set[str]) -> Counter[str]:
    """A round counts if it is planned for every workload, since a retry is what makes up for failures."""
    left_out = {*record.dropped, *plan.retries}
    had = {boot.config: 0 for boot in plan.boots if boot.config not in moot}
    for number, boot in enumerate(plan.boots, 1):
        is_whole = all(record.runs_in(name, boot.round) for name in record.settled)
        if boot.config in had and number not in left_out and is_whole:
            had[boot.config] += 1
    if len(had) > 1:
        # It comes with the others.
        had.pop(growth.baseline, None)
    lacking = Counter({name: growth.rounds - count for name, count in had.items() if growth.has_more_rounds})
    as_the_others = max(had.values(), default=0) if plan.limits else 0
    rounds = max(growth.rounds, as_the_others) if growth.has_more_rounds else as_the_others or growth.rounds
    lacking.update({boot.config: rounds for boot in growth.fresh.boots if boot.config in growth.configs})
    return +lacking


def _interleaved(
    wanted: Counter[str], groups: dict[str, str], growth: Growth, host: str, last_round: int
) -> list[PlannedBoot]:
    """As in any sweep, configs that need one slow change take their rounds together."""
    in_order = ["", *(growth.fresh.groups.get(boot.config, "") for boot in growth.fresh.boots)]
    boots = []
    for group in dict.fromkeys([*in_order, *groups.values()]):
        names = sorted(name for name in wanted if groups.get(name, "") == group)
        shuffled = shuffled_boots(names, last_round + wanted[growth.baseline], host, growth.seed)
        boots += [boot for boot in shuffled if 0 < boot.round - last_round <= wanted[boot.config]]
    return boots
