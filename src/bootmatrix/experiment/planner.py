"""Plans each host's boots and workloads, before and after its survey, and estimates their time."""

import json
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bootmatrix.axes.config import Config
from bootmatrix.axes.interface import Clocks, SlowChange
from bootmatrix.axes.runtime import RuntimeAxis
from bootmatrix.axes.vm import VmAxis
from bootmatrix.axes.windows_settings.axis import WindowsAxis
from bootmatrix.experiment import attribution
from bootmatrix.experiment.inventory import Inventory, peer_of
from bootmatrix.experiment.model import RESERVED_WORKLOAD, Experiment, Limits, WorkloadUse
from bootmatrix.experiment.plan import HostPlan, Pace, Plan, PlannedBoot, PlannedWorkload, Skip, rivals_of
from bootmatrix.experiment.presets.configs import generate_shares, needs_survey, resolve_presets
from bootmatrix.host.settings import HostSettings, Size
from bootmatrix.host.shell import System
from bootmatrix.mitigations.cpu import VENDOR_NAMES
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.util.errors import InputError
from bootmatrix.workloads.catalog import Catalog


@dataclass
class Timings:
    """Holds what earlier sweeps took on one host."""

    sweep: str
    """This sweep timed the reboots."""
    lead_in_seconds: float
    reboot_seconds: float
    run_seconds: dict[str, float] = field(default_factory=dict)
    """They are keyed by `timing_key`."""
    perf_seconds: dict[str, float] = field(default_factory=dict)


def timing_key(workload: PlannedWorkload) -> str:
    return json.dumps([workload.role, workload.options, workload.where], sort_keys=True)


def _usual_seconds(workload: PlannedWorkload, size: Size, catalog: Catalog) -> float:
    """A role that runs for a set time calls that option `seconds`."""
    role = catalog.find(workload.role)
    given, usual = workload.options.get("seconds"), role.preset(size).get("seconds")
    seconds = role.description.sizes[size].seconds
    if isinstance(given, int | float) and isinstance(usual, int | float) and usual > 0:
        return seconds * given / usual
    return seconds


_RUNS_UNDER_PERF, _PERF_SECONDS = 3.5, 9
"""Until a sweep has timed it, `explain` is taken to add so many runs' time, and this long for perf."""
_VM_SECONDS = 10
"""A VM is taken to start and stop in this time, likewise."""
_NO_PEER = "needs a bootmatrix_peer"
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
    vendors, plans = _vendors(inventory), {}
    needs_peers = any(use.where == "peer" for use in experiment.workloads)
    peers = {host: peer_of(inventory, host) if needs_peers else "" for host in hosts}
    rivals = rivals_of(peers)
    for host in hosts:
        settings, reasons = inventory.settings(host), {}
        for name, config in experiment.configs.items():
            is_listed = all(host in matches[pattern] for pattern in config.only)
            if reason := (
                config.why_not_on(settings.system)
                or ("" if is_listed else f"only for {' and '.join(config.only)}")
                or config.why_not_on(settings.system, vendors.get(host, ""))
            ):
                reasons[name] = reason
        # A host waits at most for its rivals, so each of them has room for as many turns as it has rivals.
        turns = 1 + max(len(rivals[each]) for each in (host, *rivals[host]))
        planner = _Planner(_for_one_of(turns, experiment), host, settings, seed, peers[host])
        plans[host] = planner.plan(catalog, reasons, (timings or {}).get(host))
    return Plan(seed=seed, runs=experiment.runs, hosts=plans)


def _for_one_of(turns: int, experiment: Experiment) -> Experiment:
    if not (experiment.limits and experiment.limits.budget_seconds):
        return experiment
    limits = experiment.limits.model_copy(update={"budget_seconds": experiment.limits.budget_seconds / turns})
    return experiment.model_copy(update={"limits": limits})


def plan_after_survey(
    plan: HostPlan, experiment: Experiment, host: str, settings: HostSettings, seed: int, state: ObservedState
) -> HostPlan:
    """Resolves the presets of a plan that awaited its survey, and adds the generated configs."""
    planned = {boot.config for boot in plan.boots}
    configs = {name: config for name, config in experiment.configs.items() if name in planned}
    found = resolve_presets(configs, state)
    if experiment.attribute:
        shares = generate_shares(state)
        found.configs |= shares.configs
        found.notes += shares.notes
        if not shares.configs:
            del configs[attribution.TOTAL], found.configs[attribution.TOTAL]
            found.notes.append("no mitigation that can be switched is active, so there is no cost to split")
    resolved = {name: config.part_for(settings.system) for name, config in found.configs.items()}
    surveyed = plan.model_copy(update={"awaits_survey": False, "resolved": resolved, "notes": found.notes})
    return _Planner(experiment, host, settings, seed).with_boots(surveyed, configs | resolved)


def shuffled_boots(configs: Sequence[str], rounds: int, host: str, seed: int) -> list[PlannedBoot]:
    """A host's order does not depend on which other hosts take part, nor a round's on how many follow."""
    return [
        PlannedBoot(config=config, round=number)
        for number in range(1, rounds + 1)
        for config in random.Random(f"{seed}:{host}:{number}").sample(configs, len(configs))
    ]


def _vendors(inventory: Inventory) -> dict[str, str]:
    """Goes by the groups `intel` and `amd`. Of any other host, only preflight learns the vendor."""
    return {
        host: vendor
        for vendor, name in VENDOR_NAMES.items()
        if name.lower() in inventory.names
        for host in inventory.match(name.lower())
    }


@dataclass(frozen=True)
class _Planner:
    experiment: Experiment
    host: str
    settings: HostSettings
    seed: int
    peer: str = ""

    def plan(self, catalog: Catalog, reasons: dict[str, str], earlier: Timings | None) -> HostPlan:
        """`reasons` says, by config, why the host is left out of it."""
        experiment, system = self.experiment, self.settings.system
        if experiment.baseline in reasons:
            raise InputError(
                f"{self.host} would have no baseline: "
                f"the config '{experiment.baseline}' is {reasons[experiment.baseline]}. "
                "Choose another baseline, or leave the host out with `hosts`."
            )
        size, workloads = experiment.size or self.settings.size, []
        skipped = [Skip(kind="config", name=name, reason=reason) for name, reason in reasons.items()]
        for use in experiment.workloads:
            role = catalog.find(use.role)
            if reason := self._why_not(use, role.description.systems):
                skipped.append(Skip(kind="workload", name=use.name, reason=reason))
                continue
            options = role.options_for(size, use.options, use.awaited)
            runs_vms = use.where == "vm" or role.description.runs_vms
            workloads.append(
                PlannedWorkload(
                    name=use.name, role=use.role, options=options, where=use.where, runs_vms=runs_vms
                )
            )
        if not workloads:
            lacks_peer = any(skip.reason == _NO_PEER for skip in skipped)
            remedy = (
                f"{'Give it a bootmatrix_peer' if lacks_peer else 'Add one'}, or leave it out with `hosts`."
            )
            raise InputError(f"no workload of the experiment runs on {self.host}. {remedy}")
        if experiment.control and all(
            catalog.find(each.role).reference != _CONTROL for each in workloads if each.where == "host"
        ):
            usual = catalog.find(_CONTROL).options_for(size, {})
            workloads.append(
                PlannedWorkload(name=RESERVED_WORKLOAD, role=_CONTROL, options=usual, implied=True)
            )
        clocks = Clocks(governor=experiment.governor, turbo=experiment.turbo)
        configs = {name: config for name, config in experiment.configs.items() if name not in reasons}
        plan = HostPlan(
            size=size,
            boots=[],
            workloads=workloads,
            skipped=skipped,
            clocks=clocks if system in RuntimeAxis.systems else Clocks(),
            pace=self._pace(workloads, size, catalog, earlier),
            explain=experiment.explain,
            vm=experiment.vm,
            peer=self.peer,
            limits=experiment.limits,
            awaits_survey=any(map(needs_survey, configs.values())),
        )
        return self.with_boots(plan, configs)

    def _why_not(self, use: WorkloadUse, systems: Sequence[System]) -> str:
        system = self.settings.system
        if system not in (systems if use.where == "host" else VmAxis.systems):
            return f"does not run on {system.title()}"
        return _NO_PEER if use.where == "peer" and not self.peer else ""

    def with_boots(self, plan: HostPlan, configs: Mapping[str, Config]) -> HostPlan:
        changes = {name: each.part_for(self.settings.system).slow_change() for name, each in configs.items()}
        if not self.settings.sets_bios_by_hand:
            changes = {name: replace(change, by_hand="") for name, change in changes.items()}
        in_order, versions = _groups(changes), {change.flash for change in changes.values()} - {""}
        pace = plan.pace or Pace(lead_in_seconds=0, reboot_seconds=0, measuring_seconds=0)
        switching = pace.switching_seconds(Config(), (configs[group[0]] for group in in_order))
        rounds = self._most_rounds(plan.limits, pace, in_order, switching)
        plan = plan.model_copy()
        plan.boots = [
            boot for group in in_order for boot in shuffled_boots(group, rounds, self.host, self.seed)
        ]
        plan.groups = {name: str(change) for name, change in changes.items() if str(change)}
        plan.flashes = len(versions) + 1 if versions else 0
        plan.estimated_seconds = pace.lead_in_seconds + pace.seconds(len(plan.boots), switching)
        plan.least_rounds = min(self.experiment.rounds, rounds)
        return plan

    def _pace(
        self, workloads: list[PlannedWorkload], size: Size, catalog: Catalog, earlier: Timings | None
    ) -> Pace:
        """Goes by the host's own earlier timings, and else by what is usual."""
        settings = self.settings
        earlier = earlier or Timings("", 0, settings.boot_seconds + settings.settle_seconds)
        known = earlier.run_seconds
        one_run = [known.get(timing_key(each)) or _usual_seconds(each, size, catalog) for each in workloads]
        under_perf = sum(
            earlier.perf_seconds.get(timing_key(each)) or _RUNS_UNDER_PERF * seconds + _PERF_SECONDS
            for each, seconds in zip(workloads, one_run, strict=True)
            if self.experiment.explain and not each.implied and settings.system in RuntimeAxis.systems
        )
        new_vms = sum(each.where == "vm" and timing_key(each) not in known for each in workloads)
        return Pace(
            lead_in_seconds=earlier.lead_in_seconds,
            reboot_seconds=earlier.reboot_seconds,
            measuring_seconds=(1 + self.experiment.runs) * sum(one_run) + under_perf + _VM_SECONDS * new_vms,
            flash_seconds=settings.bios.flash_seconds + 2 * settings.boot_seconds,
            update_seconds=settings.update_seconds if settings.system in WindowsAxis.systems else 0,
            timed_in=earlier.sweep,
            guessed=[each.name for each in workloads if timing_key(each) not in known],
        )

    def _most_rounds(
        self, limits: Limits | None, pace: Pace, groups: list[list[str]], switching: float
    ) -> int:
        if limits is None:
            return self.experiment.rounds
        if limits.precision and len(groups) > 1:
            raise InputError(
                f"`precision` cannot add rounds on {self.host}, where a BIOS or an update keeps the configs "
                "from sharing them. Use `rounds` or `budget`."
            )
        if limits.budget_seconds is None:
            return limits.max_rounds
        fixed = pace.lead_in_seconds + pace.safe_seconds(0, switching)
        one_round = pace.safe_seconds(sum(map(len, groups)), switching) - pace.safe_seconds(0, switching)
        if fixed + one_round > limits.budget_seconds:
            minutes = math.ceil((fixed + one_round) / 60)
            raise InputError(
                f"the budget is too short for {self.host}, where one round takes {minutes} min "
                "with the way home. Raise `budget`, or measure less."
            )
        return min(int((limits.budget_seconds - fixed) // one_round), limits.max_rounds)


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
