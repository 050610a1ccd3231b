"""Each host's splits. Every figure is a sum of savings, a saving being the time that one config takes off."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bootmatrix.analysis.attribution.intervals import HostFit, Metric, host_fits
from bootmatrix.analysis.boots import reduce_to_boots
from bootmatrix.analysis.model import AFFECTED, ALL, CONTROL, Analysis, Comparison, Cost, Host, Split
from bootmatrix.analysis.moves import changed_words, moves
from bootmatrix.analysis.notices import listed
from bootmatrix.analysis.vm_exits import NOT_EXERCISED, VM_ONLY, WHY, VmWorkloads
from bootmatrix.axes.config import Share
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.results.dataset import Dataset, Sweep
from bootmatrix.results.records import BootRecord

_FATES = {"rejected": "rejected", "failed": "failed", "skipped": "skipped", "ok": "without usable samples"}


@dataclass(frozen=True)
class Member:
    config: str
    share: Share
    fate: str
    """What to say of the config's boots if they gave no figure."""
    notes: tuple[str, ...]

    @property
    def acts_on_vm_exits(self) -> bool:
        """True if the figure is the cost of something that only a VM's exits pay."""
        return self.share.factor in VM_ONLY or self.config.partition("@")[0].endswith(("-vmexit", "-vm"))


@dataclass(frozen=True)
class Design:
    host: str
    baseline: str
    members: list[Member]
    vms: VmWorkloads

    def of_kind(self, kind: str) -> list[Member]:
        return [member for member in self.members if member.share.kind == kind]


def designs(sweep: Sweep) -> Iterator[Design]:
    boots: dict[tuple[str, str], list[BootRecord]] = defaultdict(list)
    for boot in sweep.boots:
        boots[boot.host, boot.config].append(boot)
    for host, plan in sweep.manifest.plan.hosts.items():
        planned = {boot.config for boot in plan.boots}
        baseline = sweep.name_on(host, sweep.manifest.baseline)
        named = {sweep.name_on(host, name): share for name, share in sweep.shares.items() if name in planned}
        shares = {name: share for name, share in named.items() if _applies(boots[host, name])}
        states = {name: state for name in (baseline, *shares) if (state := _proven(boots[host, name]))}
        fates = {name: _fate(name, boots[host, name], sweep.is_excluded(host, name)) for name in shares}
        members = [
            Member(name, share, fates[name], tuple(_notes(name, shares, states, baseline)))
            for name, share in shares.items()
        ]
        if members:
            has_vm_part = any(member.acts_on_vm_exits for member in members)
            yield Design(
                host, baseline, members, VmWorkloads.of(sweep, host) if has_vm_part else VmWorkloads()
            )


def _applies(boots: Sequence[BootRecord]) -> bool:
    return not boots or any(boot.applies for boot in boots)


def _proven(boots: Sequence[BootRecord]) -> ObservedState | None:
    return next((boot.observed for boot in boots if boot.outcome == "ok" and boot.observed), None)


def _fate(config: str, boots: Sequence[BootRecord], is_excluded: bool) -> str:
    if is_excluded:
        return f"the boots of {config} are excluded"
    if not boots:
        return f"{config} was not booted"
    counts = Counter(_FATES[boot.outcome] for boot in boots)
    fates = [f"{count} boot{'s' * (count > 1)} {fate}" for fate, count in counts.items()]
    return f"{config} has {listed(fates)}"


def _notes(
    config: str, shares: dict[str, Share], states: dict[str, ObservedState], baseline: str
) -> Iterator[str]:
    share, state, default = shares[config], states.get(config), states.get(baseline)
    if share.kind == "total" or not state or not default:
        return
    moved = moves(state, default)
    for name in sorted({name for name, _ in moved} - set(share.vulnerabilities)):
        yield f"also changes {name} {changed_words(name, state, default)}"
    # Factors that share one status, as BHI does Spectre v2's, show only in its parts.
    for other, its in shares.items():
        if its.kind == "part" and its.factor != share.factor and other in states:
            own = {move for move in moves(states[other], default) if move[0] in its.vulnerabilities}
            if own and own < moved and all(name in share.vulnerabilities for name, _ in own):
                yield f"also moves {its.factor}, so the two overlap"
    if None not in (state.smt_active, default.smt_active) and state.smt_active != default.smt_active:
        yield f"also turns SMT {'on' if state.smt_active else 'off'}"


_Results = dict[Metric, dict[str, Comparison]]
"""One host's comparisons, by primary metric and config."""

_Signs = dict[str, int]
"""The configs whose savings a figure adds or takes away."""


def attribute(dataset: Dataset, against: Callable[[str], Analysis]) -> list[Split]:
    """`against` gives the whole comparison with one baseline."""
    by_baseline: dict[str, dict[str, Design]] = defaultdict(dict)
    for design in (design for sweep in dataset.sweeps if sweep.shares for design in designs(sweep)):
        by_baseline[design.baseline][design.host] = design
    indices = {name: names for name, names in dataset.indices.items() if name not in (ALL, AFFECTED)}
    boots = reduce_to_boots(dataset.samples.filter("primary"))
    splits = []
    for baseline, of_hosts in by_baseline.items():
        analysis = against(baseline)
        fits, results = dict(host_fits(boots, dataset.configs, baseline)), _results(analysis)
        for host in analysis.hosts:
            if host.name in of_hosts and host.name in results:
                of_host = _HostSplits(host, of_hosts[host.name], results[host.name], fits[host.name])
                splits += of_host.all(indices)
    return splits


def _results(analysis: Analysis) -> dict[str, _Results]:
    results: dict[str, _Results] = defaultdict(lambda: defaultdict(dict))
    for one in analysis.comparisons:
        if one.primary and one.workload != CONTROL:
            results[one.host][one.workload, one.metric][one.config] = one
    return results


@dataclass(frozen=True)
class _HostSplits:
    host: Host
    design: Design
    results: _Results
    fit: HostFit

    def all(self, indices: Mapping[str, Sequence[str]]) -> list[Split]:
        splits = [replace(self._split([one]), workload=one[0], metric=one[1]) for one in self.results]
        common = self._common_metrics()
        for index, workloads in {ALL: [workload for workload, _ in common], **indices}.items():
            if metrics := [metric for metric in common if metric[0] in workloads]:
                splits.append(replace(self._split(metrics), index=index))
        return splits

    def _common_metrics(self) -> list[Metric]:
        """Means over unlike workloads cannot be set against each other."""
        stacked = {member.config for member in self.design.members if member.share.kind != "alternative"}
        measured = stacked & {config for by_config in self.results.values() for config in by_config}
        return [metric for metric, by_config in self.results.items() if measured <= by_config.keys()]

    def _split(self, metrics: list[Metric]) -> Split:
        lacking = {
            member.config: member
            for member in self.design.members
            if any(member.config not in self.results[metric] for metric in metrics)
        }
        idle = {one.config for one in self.design.members if not self._is_exercised(one, metrics)}
        figures = list(_figures(self.design, lacking, idle))
        known = [(cost, signs) for cost, signs in figures if not cost.missing]
        estimated = self._estimated(known, metrics)
        return Split(
            host=self.host,
            baseline=self.design.baseline,
            workloads=tuple(dict.fromkeys(workload for workload, _ in metrics)),
            costs=tuple(cost if cost.missing else next(estimated) for cost, _ in figures),
        )

    def _is_exercised(self, member: Member, metrics: list[Metric]) -> bool:
        vms = self.design.vms
        if not member.acts_on_vm_exits or vms.exercise(member.share.factor, (name for name, _ in metrics)):
            return True
        own = [self.results[metric] for metric in metrics if metric[0] in vms.possible]
        parts = [one.config for one in self.design.of_kind("part") if one.acts_on_vm_exits]
        return any(results[name].verdict == "faster" for results in own for name in parts if name in results)

    def _estimated(self, figures: list[tuple[Cost, _Signs]], metrics: list[Metric]) -> Iterator[Cost]:
        of_workload = Counter(workload for workload, _ in metrics)
        weights = [1 / (len(of_workload) * of_workload[workload]) for workload, _ in metrics]
        sums = [
            [
                (place, sign * weights[place], self.results[metric][config])
                for place, metric in enumerate(metrics)
                for config, sign in signs.items()
            ]
            for _, signs in figures
        ]
        # How far each sum moves with each config's log value.
        slopes = np.zeros((len(sums), len(metrics), len(self.fit.slots)))
        for number, terms in enumerate(sums):
            for place, weight, one in terms:
                slopes[number, place, self.fit.slots[one.config]] = weight / one.ratio
        slopes[..., self.fit.slots[self.design.baseline]] = -slopes.sum(-1)
        confidence = np.array([max((one.confidence for *_, one in terms), default=0) for terms in sums])
        reaches = self.fit.reach(metrics, slopes, confidence)
        for (cost, _), terms, reach in zip(figures, sums, reaches, strict=True):
            yield _with_figures(cost, [(weight, one) for _, weight, one in terms], float(reach))


def _figures(design: Design, lacking: Mapping[str, Member], idle: set[str]) -> Iterator[tuple[Cost, _Signs]]:
    """Yields each cost of a split, as yet without a number. The `idle` configs were not exercised."""

    def own(member: Member) -> Cost:
        missing = member.fate if member.config in lacking else ""
        cost = Cost(
            member.share.kind, member.share.factor, member.config, missing=missing, notes=member.notes
        )
        return (
            replace(cost, missing=f"{NOT_EXERCISED}: {WHY}", exercised=False)
            if member.config in idle
            else cost
        )

    totals, parts = design.of_kind("total")[:1], design.of_kind("part")
    if totals:
        yield own(totals[0]), {totals[0].config: 1}
    else:
        yield Cost("total", "", "", missing="no config turns everything off on this host"), {}
    alternatives = design.of_kind("alternative")
    for factor in dict.fromkeys(member.share.factor for member in (*parts, *alternatives)):
        of_factor = [part for part in parts if part.share.factor == factor]
        yield from ((own(part), {part.config: 1}) for part in of_factor)
        measured = next((part.config for part in of_factor if part.config not in lacking), None)
        for member in (one for one in alternatives if one.share.factor == factor):
            cost = own(member)
            if measured is None:
                yield replace(cost, missing=cost.missing or f"there is no figure with {factor} off"), {}
            else:
                yield cost, {measured: 1, member.config: -1}
    parts = [part for part in parts if part.config not in idle]
    gaps = ["the total"] * (not totals or totals[0].config in lacking)
    gaps += [part.share.factor for part in parts if part.config in lacking]
    missing = f"it cannot be told without {listed(gaps)}" if gaps else ""
    signs = {total.config: 1 for total in totals} | {part.config: -1 for part in parts}
    yield Cost("remainder", "", "", missing=missing), signs


def _with_figures(cost: Cost, terms: list[tuple[float, Comparison]], reach: float) -> Cost:
    value = sum(weight * _saving(one.ratio) for weight, one in terms)
    warnings = tuple(dict.fromkeys(text for _, one in terms for text in one.warnings))
    ends = [
        sorted([weight * _saving(one.low), weight * _saving(one.high)])
        for weight, one in terms
        if one.low and one.high
    ]
    if len(ends) < len(terms):
        return replace(cost, cost=value, warnings=warnings)
    # For one term this is the comparison's own interval. For more it holds however their errors are tied.
    if len(terms) == 1 or np.isnan(reach) or not all(one.paired for _, one in terms):
        low, high = sum(end[0] for end in ends), sum(end[1] for end in ends)
    else:
        low, high = value - reach, value + reach
    confidence = max(one.confidence for _, one in terms)
    return replace(cost, cost=value, low=low, high=high, confidence=confidence, warnings=warnings)


def _saving(ratio: float) -> float:
    return 1 - 1 / ratio
