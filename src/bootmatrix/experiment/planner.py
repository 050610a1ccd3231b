"""How long a host's sweep will take: from its own earlier timings, and else from what is usual."""

import json
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bootmatrix.axes.config import Config
from bootmatrix.axes.interface import Clocks, SlowChange
from bootmatrix.experiment import attribution
from bootmatrix.experiment.inventory import Inventory
from bootmatrix.experiment.model import RESERVED_WORKLOAD, Experiment
from bootmatrix.experiment.plan import HostPlan, Pace, Plan, PlannedBoot, PlannedWorkload, Skip
from bootmatrix.experiment.presets.configs import generate_shares, needs_survey, resolve_presets
from bootmatrix.host.settings import HostSettings, Size
from bootmatrix.mitigations.cpu import VENDOR_NAMES
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.util.errors import InputError
from bootmatrix.workloads.catalog import Catalog


@dataclass
class Timings:
    """What earlier sweeps took on one host."""

    sweep: str
    """The one that timed the reboots."""
    lead_in_seconds: float
    reboot_seconds: float
    run_seconds: dict[str, float] = field(default_factory=dict)
    """By `timing_key`."""


def timing_key(workload: PlannedWorkload) -> str:
    return json.dumps([workload.role, workload.options], sort_keys=True)


def pace_of(
    workloads: Sequence[PlannedWorkload],
    runs: int,
    size: Size,
    catalog: Catalog,
    settings: HostSettings,
    earlier: Timings | None,
) -> Pace:
    known = earlier.run_seconds if earlier else {}
    one_run = sum(known.get(timing_key(each)) or _usual_seconds(each, size, catalog) for each in workloads)
    return Pace(
        lead_in_seconds=earlier.lead_in_seconds if earlier else 0,
        reboot_seconds=earlier.reboot_seconds if earlier else settings.boot_seconds + settings.settle_seconds,
        measuring_seconds=(1 + runs) * one_run,
        flash_seconds=settings.bios.flash_seconds + 2 * settings.boot_seconds,
        update_seconds=settings.update_seconds if settings.system == "windows" else 0,
        timed_in=earlier.sweep if earlier else "",
        guessed=[each.name for each in workloads if timing_key(each) not in known],
    )


def most_rounds(
    experiment: Experiment, host: str, pace: Pace, groups: Sequence[Sequence[str]], switching: float
) -> int:
    limits = experiment.limits
    if limits is None:
        return experiment.rounds
    if limits.precision and len(groups) > 1:
        raise InputError(
            f"`precision` cannot add rounds on {host}, where a BIOS or an update keeps the configs from "
            "sharing them. Use `rounds` or `budget`."
        )
    if limits.budget_seconds is None:
        return limits.max_rounds
    fixed = pace.lead_in_seconds + pace.safe_seconds(0, switching)
    one_round = pace.safe_seconds(sum(map(len, groups)), switching) - pace.safe_seconds(0, switching)
    if fixed + one_round > limits.budget_seconds:
        minutes = math.ceil((fixed + one_round) / 60)
        raise InputError(
            f"the budget is too short for {host}, where one round takes {minutes} min "
            "with the way home. Raise `budget`, or measure less."
        )
    return min(int((limits.budget_seconds - fixed) // one_round), limits.max_rounds)


def _usual_seconds(workload: PlannedWorkload, size: Size, catalog: Catalog) -> float:
    """A role that runs for a set time calls that option `seconds`."""
    role = catalog.find(workload.role)
    given, usual = workload.options.get("seconds"), role.preset(size).get("seconds")
    seconds = role.description.sizes[size].seconds
    if isinstance(given, int | float) and isinstance(usual, int | float) and usual > 0:
        return seconds * given / usual
    return seconds


_CONTROL = f"bootmatrix.lab.workload_{RESERVED_WORKLOAD}"


def make_plan(
    experiment: Experiment,
    catalog: Catalog,
    inventory: Inventory,
    hosts: Sequence[str],
    seed: int,
    timings: Mapping[str, Timings] | None = None,
) -> Plan:
    patterns = {pattern for config in experiment.configs.values() for pattern in config.only}
    matches = {pattern: set(inventory.match(pattern)) for pattern in sorted(patterns)}
    vendors = _vendors(inventory)
    plans = {}
    for host in hosts:
        settings = inventory.settings(host)
        skipped = [
            Skip(kind="config", name=name, reason=reason)
            for name, config in experiment.configs.items()
            if (
                reason := config.why_not_on(settings.system)
                or _why_not_listed(config, host, matches)
                or config.why_not_on(settings.system, vendors.get(host, ""))
            )
        ]
        plans[host] = _plan_host(
            experiment, catalog, host, settings, skipped, seed, (timings or {}).get(host)
        )
    return Plan(seed=seed, runs=experiment.runs, hosts=plans)


def plan_after_survey(
    plan: HostPlan, experiment: Experiment, host: str, settings: HostSettings, seed: int, state: ObservedState
) -> HostPlan:
    """A plan that awaited its survey, with the presets resolved and the generated configs added."""
    planned = {boot.config for boot in plan.boots}
    configs = {name: config for name, config in experiment.configs.items() if name in planned}
    tailored = resolve_presets(configs, state)
    if experiment.attribute:
        shares = generate_shares(state)
        tailored.configs |= shares.configs
        tailored.notes += shares.notes
        if not shares.configs:
            del configs[attribution.TOTAL], tailored.configs[attribution.TOTAL]
            tailored.notes.append(
                "no mitigation that can be switched is active, so there is no cost to split"
            )
    resolved = {name: config.part_for(settings.system) for name, config in tailored.configs.items()}
    surveyed = plan.model_copy(update={"awaits_survey": False, "resolved": resolved, "notes": tailored.notes})
    return _with_boots(surveyed, configs | resolved, experiment, host, settings, seed)


def shuffled_boots(configs: Sequence[str], rounds: int, host: str, seed: int) -> list[PlannedBoot]:
    """A host's order does not depend on which other hosts take part, nor a round's on how many follow."""
    return [
        PlannedBoot(config=config, round=number)
        for number in range(1, rounds + 1)
        for config in random.Random(f"{seed}:{host}:{number}").sample(configs, len(configs))
    ]


def _vendors(inventory: Inventory) -> dict[str, str]:
    """From the groups `intel` and `amd`. Of any other host, only preflight learns the vendor."""
    return {
        host: vendor
        for vendor, name in VENDOR_NAMES.items()
        if name.lower() in inventory.names
        for host in inventory.match(name.lower())
    }


def _why_not_listed(config: Config, host: str, matches: dict[str, set[str]]) -> str:
    if not all(host in matches[pattern] for pattern in config.only):
        return f"only for {' and '.join(config.only)}"
    return ""


def _plan_host(
    experiment: Experiment,
    catalog: Catalog,
    host: str,
    settings: HostSettings,
    skipped: list[Skip],
    seed: int,
    earlier: Timings | None,
) -> HostPlan:
    reasons = {skip.name: skip.reason for skip in skipped}
    if experiment.baseline in reasons:
        raise InputError(
            f"{host} would have no baseline: "
            f"the config '{experiment.baseline}' is {reasons[experiment.baseline]}. "
            "Choose another baseline, or leave the host out with `hosts`."
        )
    size = experiment.size or settings.size
    workloads = []
    for use in experiment.workloads:
        role = catalog.find(use.role)
        if settings.system not in role.description.systems:
            skipped.append(
                Skip(kind="workload", name=use.name, reason=f"does not run on {settings.system.title()}")
            )
            continue
        workloads.append(
            PlannedWorkload(
                name=use.name, role=use.role, options=role.options_for(size, use.options, use.awaited)
            )
        )
    if not workloads:
        raise InputError(
            f"no workload of the experiment runs on {host}. Add one, or leave it out with `hosts`."
        )
    if experiment.control and not any(catalog.find(each.role).reference == _CONTROL for each in workloads):
        control = catalog.find(_CONTROL)
        options = control.options_for(size, {})
        workloads.append(
            PlannedWorkload(name=RESERVED_WORKLOAD, role=_CONTROL, options=options, implied=True)
        )
    clocks = Clocks(governor=experiment.governor, turbo=experiment.turbo)
    configs = {name: config for name, config in experiment.configs.items() if name not in reasons}
    plan = HostPlan(
        size=size,
        boots=[],
        workloads=workloads,
        skipped=skipped,
        clocks=clocks if settings.system == "linux" else Clocks(),
        pace=pace_of(workloads, experiment.runs, size, catalog, settings, earlier),
        limits=experiment.limits,
        awaits_survey=any(map(needs_survey, configs.values())),
    )
    return _with_boots(plan, configs, experiment, host, settings, seed)


def _with_boots(
    plan: HostPlan,
    configs: Mapping[str, Config],
    experiment: Experiment,
    host: str,
    settings: HostSettings,
    seed: int,
) -> HostPlan:
    changes = {name: _slow_change(config, settings) for name, config in configs.items()}
    in_order, flashes = _groups(changes), _most_flashes(changes)
    pace = plan.pace or Pace(lead_in_seconds=0, reboot_seconds=0, measuring_seconds=0)
    switching = pace.switching_seconds(Config(), (configs[group[0]] for group in in_order))
    rounds = most_rounds(experiment, host, pace, in_order, switching)
    boots = [boot for group in in_order for boot in shuffled_boots(group, rounds, host, seed)]
    return plan.model_copy(
        update={
            "boots": boots,
            "groups": {name: str(change) for name, change in changes.items() if str(change)},
            "flashes": flashes,
            "estimated_seconds": pace.lead_in_seconds + pace.seconds(len(boots), switching),
            "least_rounds": min(experiment.rounds, rounds),
        }
    )


def _slow_change(config: Config, settings: HostSettings) -> SlowChange:
    change = config.part_for(settings.system).slow_change()
    return change if settings.sets_bios_by_hand else replace(change, by_hand="")


def _groups(changes: Mapping[str, SlowChange]) -> list[list[str]]:
    """Groups the configs that can be interleaved. The host as it is comes first, and each flash once."""
    versions = list(dict.fromkeys(["", *(change.flash for change in changes.values())]))

    def place(name: str) -> tuple[int, bool, bool]:
        change = changes[name]
        return versions.index(change.flash), bool(change.by_hand), bool(change.updates)

    groups: dict[SlowChange, list[str]] = {}
    for name in sorted(changes, key=place):
        groups.setdefault(changes[name], []).append(name)
    return list(groups.values())


def _most_flashes(changes: Mapping[str, SlowChange]) -> int:
    versions = {change.flash for change in changes.values() if change.flash}
    return len(versions) + 1 if versions else 0
