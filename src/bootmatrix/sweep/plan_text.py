"""A plan, for people and for programs."""

import itertools
import json
import textwrap

from bootmatrix.experiment.inventory import what_is_missing
from bootmatrix.experiment.plan import HostPlan, PlannedBoot, rivals_of
from bootmatrix.sweep.proposal import Proposal
from bootmatrix.util.durations import duration
from bootmatrix.util.quoting import printable

_WIDTH = 80


def plan_json(proposal: Proposal) -> str:
    plans = proposal.plan.hosts
    return json.dumps(
        {
            "name": proposal.experiment.name,
            "seed": proposal.plan.seed,
            "hosts": {
                host: [plan.boots[number - 1].model_dump() for number in proposal.pending(host)]
                for host, plan in plans.items()
            },
            "workloads": {
                host: [each.model_dump() for each in plan.workloads] for host, plan in plans.items()
            },
            "skipped": {host: [skip.model_dump() for skip in plan.skipped] for host, plan in plans.items()},
            "resolved": {
                host: {name: config.as_given() for name, config in plan.resolved.items()}
                for host, plan in plans.items()
            },
            "notes": {host: plan.notes for host, plan in plans.items()},
            "unsurveyed": proposal.unsurveyed,
            "groups": {host: plan.groups for host, plan in plans.items()},
            "flashes": {host: plan.flashes for host, plan in plans.items()},
            "estimated_seconds": {host: round(_seconds(proposal, host)) for host in plans},
            "rounds": {
                host: dict(zip(("least", "most"), _bounds(plan), strict=True)) for host, plan in plans.items()
            },
            "timed_in": {host: plan.pace and (plan.pace.timed_in or None) for host, plan in plans.items()},
        },
        indent=2,
    )


def plan_text(proposal: Proposal) -> str:
    lines = [plan_summary(proposal)]
    if missing := what_is_missing(proposal.experiment, proposal.plan):
        lines.append(missing)
    if proposal.experiment.seed is None and not proposal.resumed:
        lines.append(f"Each sweep shuffles anew. To get this order, add `seed: {proposal.plan.seed}`.")
    for host, plan in proposal.plan.hosts.items():
        boots = [plan.boots[number - 1] for number in proposal.pending(host)]
        lines += [
            "",
            f"{host}: {len(boots)} boots, size {plan.size}, about {duration(_seconds(proposal, host))}",
        ]
        lines += _listed("workloads", [workload.name for workload in plan.workloads])
        lines += _listed("peer", [plan.peer])
        lines += [f"  {line}" for line in (*_limit_lines(plan), *resolved_lines(plan))]
        if host in proposal.unsurveyed:
            lines.append(
                printable(f"  not surveyed, so its configs are not final: {proposal.unsurveyed[host]}")
            )
        lines += _rounds(plan, boots)
        if plan.flashes:
            lines.append(
                f"  {plan.flashes} flashes, with the one back; fewer if the host has one of these versions"
            )
        lines += [f"  skipped: {skip.kind} {skip.name}, {skip.reason}" for skip in plan.skipped]
    return "\n".join(lines)


def plan_summary(proposal: Proposal) -> str:
    hosts = proposal.plan.hosts
    boots = sum(len(proposal.pending(host)) for host in hosts)
    rivals = rivals_of({host: plan.peer for host, plan in hosts.items()})
    longest = max(sum(_seconds(proposal, each) for each in (host, *rivals[host])) for host in hosts)
    will_grow = proposal.experiment.attribute and bool(proposal.awaiting_survey)
    limits = proposal.experiment.limits
    may_end_early = bool(limits and limits.precision and not proposal.growths)
    count = f"{'up to ' * may_end_early}{boots} boot{'s' * (boots != 1)}"
    if proposal.resumed and not boots:
        return f"{proposal.experiment.name}: the sweep {proposal.sweep_id} has every boot that is asked for"
    return (
        f"{proposal.experiment.name}: {count} on {len(hosts)} "
        f"host{'s' * (len(hosts) != 1)}, about {duration(longest)}"
        + f", extending the sweep {proposal.sweep_id}" * bool(proposal.growths)
        + ". A host's survey will add the boots for its mitigations" * will_grow
    )


def resolved_lines(plan: HostPlan) -> list[str]:
    """Says what the presets and the generated configs became."""
    settings = {
        name: config.cmdline or str(config.windows or "") or "the default"
        for name, config in plan.resolved.items()
    }
    return [
        *(f"{name} is {text}" for name, text in settings.items()),
        *(f"note: {note}" for note in plan.notes),
    ]


def _bounds(plan: HostPlan) -> tuple[int, int]:
    most = max(boot.round for boot in plan.boots)
    return plan.least_rounds if plan.limits and plan.limits.precision else most, most


def _limit_lines(plan: HostPlan) -> list[str]:
    lines = []
    least, most = _bounds(plan)
    if plan.limits and plan.limits.precision and not plan.extensions:
        lines.append(
            f"{least} to {most} rounds, until each workload is within ±{100 * plan.limits.precision:g}%"
        )
    if plan.limits and plan.limits.budget_seconds:
        lines.append(
            f"at most {most} round{'s' * (most > 1)}, and home within {duration(plan.limits.budget_seconds)}"
        )
    if plan.pace and plan.pace.timed_in:
        guessed = f"; {', '.join(plan.pace.guessed)} not yet timed" if plan.pace.guessed else ""
        lines.append(printable(f"timings from the sweep {plan.pace.timed_in}{guessed}"))
    elif plan.limits and plan.limits.budget_seconds:
        lines.append(
            "no earlier sweep has timed this host, so its reboots are taken from bootmatrix_boot_seconds"
        )
    return lines


def _rounds(plan: HostPlan, boots: list[PlannedBoot]) -> list[str]:
    lines = []
    for group, in_group in itertools.groupby(boots, lambda boot: plan.groups.get(boot.config, "")):
        if plan.groups:
            lines.append(f"  with {group}:" if group else "  as it is:")
        for number, in_round in itertools.groupby(in_group, lambda boot: boot.round):
            lines += _listed(f"{'  ' * bool(plan.groups)}round {number}", [boot.config for boot in in_round])
    return lines


def _seconds(proposal: Proposal, host: str) -> float:
    plan = proposal.plan.hosts[host]
    return plan.estimated_seconds * len(proposal.pending(host)) / len(plan.boots)


def _listed(label: str, names: list[str]) -> list[str]:
    return textwrap.wrap(
        ", ".join(names),
        _WIDTH,
        initial_indent=f"  {label}: ",
        subsequent_indent="    ",
        break_on_hyphens=False,
        break_long_words=False,
    )
