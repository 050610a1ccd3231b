"""How long a host's sweep will take: from its own earlier timings, and else from what is usual."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from bootmatrix.experiment.model import Experiment
from bootmatrix.experiment.plan import Pace, PlannedWorkload
from bootmatrix.host.settings import HostSettings, Size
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
