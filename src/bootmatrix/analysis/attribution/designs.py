"""Which configs stand for which share on each host, and what became of their boots."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bootmatrix.analysis.moves import changed_words, moves
from bootmatrix.analysis.notices import listed
from bootmatrix.analysis.vm_exits import VM_ONLY, may_run_vms
from bootmatrix.axes.config import Share
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.results.dataset import Sweep
from bootmatrix.results.records import BootRecord

_FATES = {"rejected": "rejected", "failed": "failed", "skipped": "skipped", "ok": "without usable samples"}


@dataclass(frozen=True)
class Member:
    config: str
    share: Share
    fate: str
    """What to say of its boots if they gave no figure."""
    notes: tuple[str, ...]

    @property
    def acts_on_vm_exits(self) -> bool:
        """True if its figure is the cost of something that only a VM's exits pay."""
        return self.share.factor in VM_ONLY or self.config.partition("@")[0].endswith(("-vmexit", "-vm"))


@dataclass(frozen=True)
class Design:
    host: str
    baseline: str
    members: list[Member]
    own_workloads: set[str]
    """Those of the lab's own, which may have run a VM."""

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
        members = [
            Member(name, share, _fate(name, boots[host, name]), tuple(_notes(name, shares, states, baseline)))
            for name, share in shares.items()
        ]
        if members:
            has_vm_part = any(member.acts_on_vm_exits for member in members)
            yield Design(host, baseline, members, may_run_vms(sweep, host) if has_vm_part else set())


def _applies(boots: Sequence[BootRecord]) -> bool:
    return not boots or any(boot.applies for boot in boots)


def _proven(boots: Sequence[BootRecord]) -> ObservedState | None:
    return next((boot.observed for boot in boots if boot.outcome == "ok" and boot.observed), None)


def _fate(config: str, boots: Sequence[BootRecord]) -> str:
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
