"""The choice among one host's configs, how far its gain can be trusted, and what to know first."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from scipy.special import stdtrit

from bootmatrix.analysis.advice.combination import combination
from bootmatrix.analysis.advice.model import Advice, Combination, Option
from bootmatrix.analysis.advice.protection import Protection
from bootmatrix.analysis.advice.ranking import Ranking
from bootmatrix.analysis.model import CLOCK, CONTROL, Comparison, Failure, Geomean, Host
from bootmatrix.analysis.moves import moves
from bootmatrix.analysis.notices import Notice, listed
from bootmatrix.analysis.vm_exits import (
    NOT_EXERCISED,
    VM_ONLY,
    WHY,
    VmWorkloads,
    vm_only_forms,
    vm_only_switches,
)
from bootmatrix.mitigations.linux.cmdline import parameter_name, split_arguments
from bootmatrix.mitigations.linux.parameters import is_mitigation_argument
from bootmatrix.mitigations.linux.switches import IDLE, SWITCHES, read_mode
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows.settings import REGISTRY_LABEL, UPDATE_LABEL
from bootmatrix.results.records import BootRecord


@dataclass(frozen=True)
class HostEvidence:
    host: Host
    baseline: str
    required: Sequence[str]
    boots: Mapping[str, Sequence[BootRecord]]
    """The boots, results, confounds and gains are each keyed by config."""
    results: Mapping[str, Sequence[Comparison]]
    confounds: Mapping[str, Sequence[Notice]]
    gains: Mapping[str, Geomean]
    ranking: Ranking
    failures: Sequence[Failure]
    vms: VmWorkloads

    def advice(self) -> Advice:
        baseline = self._options.get(self.baseline)
        if baseline is None or not baseline.state.vulnerabilities:
            has = "no ok boot" if baseline is None else "no observed state"
            return Advice(host=self.host, reason=f"the baseline, {self.baseline}, has {has} on this host")
        chosen, reason = self._choose(baseline)
        idle = self._not_exercised(baseline)
        advice = Advice(
            host=self.host,
            reason=reason,
            baseline=baseline,
            passed_over=self._passed_over(chosen),
            not_exercised=idle,
            warnings=[f"{name} is {NOT_EXERCISED}: {WHY}" for name in idle],
        )
        if chosen is None:
            return advice
        ratio, low, high = (chosen.gain.ratio, *self._interval(chosen)) if chosen.gain else (1.0, 1.0, 1.0)
        results = self.results.get(chosen.config, ())
        carried = filter(None, [chosen.doubt, *chosen.gain.warnings]) if chosen.gain else ()
        return replace(
            advice,
            chosen=chosen,
            ratio=ratio,
            low=low,
            high=high,
            tied=self._tied(chosen),
            warnings=[
                *advice.warnings,
                *cautions(
                    chosen, self._protections[chosen.config], self.required, results, bool(self.vms.known)
                ),
                *dict.fromkeys(text.removeprefix(f"{self.host.name}: ") for text in carried),
            ],
            untested=self._untested(baseline, chosen),
        )

    def _choose(self, baseline: Option) -> tuple[Option | None, str]:
        rivals = self._rivals
        if baseline.lacks:
            # Protection comes first, so here a doubtful figure is better than no advice.
            doubtful = [one for one in self._sound if one.gain and not one.lacks]
            if best := next(iter(rivals or sorted(doubtful, key=_speed, reverse=True)), None):
                return best, f"{self.baseline} does not qualify, and this is the fastest config that does"
            if any(one.failure and not one.lacks for one in self._options.values()):
                return None, "every config that qualifies lost boots or workloads"
            return None, "nothing measured qualifies"
        if sure := [one for one in rivals if self._surely_gains(one)]:
            return sure[0], "the fastest config that qualifies and surely gains"
        if self._tied(baseline):
            return baseline, "no config that qualifies can be told to be faster"
        if any(one.doubt and not one.lacks for one in self._sound):
            return baseline, "no other config that qualifies has a gain that can be put down to it"
        if any(one.failure and not one.lacks for one in self._options.values()):
            return baseline, "no other config that qualifies is faster and lost no boot or workload"
        if rivals:
            return baseline, "every other config that qualifies is slower"
        return baseline, "nothing else that was measured qualifies"

    def _interval(self, option: Option) -> tuple[float, float] | tuple[None, None]:
        return widened(option.gain, len(self._rivals)) if option.gain else (None, None)

    def _surely_gains(self, option: Option) -> bool:
        low, _ = self._interval(option)
        return bool(option.gain and option.gain.verdict == "faster" and low and low > 1)

    def _tied(self, chosen: Option) -> list[Option]:
        beaten = self.ranking.beaten_by(self.host.name, chosen.config)
        return [one for one in self._rivals if one is not chosen and one.config not in beaten]

    def _passed_over(self, chosen: Option | None) -> dict[str, str]:
        told = {one.config for one in (chosen, *self._tied(chosen))} if chosen else set()
        return {config: self._objection(config) for config in self.boots if config not in told}

    def _objection(self, config: str) -> str:
        option = self._options.get(config)
        if option is None:
            return "no ok boot"
        if option.failure:
            return option.failure
        if len(option.lacks) == 1:
            idle = f"; {option.doubt}" * option.doubt.startswith(NOT_EXERCISED)
            return f"does not keep {option.lacks[0].name}: {option.lacks[0].detail}{idle}"
        if option.lacks:
            return f"does not keep {listed([loss.name for loss in option.lacks])}"
        if option.doubt.startswith(NOT_EXERCISED):
            return option.doubt
        if option.gain and option.doubt:
            return f"measured {option.gain.ratio - 1:+.1%}, but {option.doubt}"
        return "slower" if option.gain or config == self.baseline else "no result to go by"

    def _untested(self, baseline: Option, chosen: Option) -> Combination | None:
        def helps(option: Option) -> bool:
            counted = option.gain.workloads if option.gain else ()
            results = (one for one in self.results[option.config] if one.primary and one.workload in counted)
            return _speed(option) > 1 and any(
                one.verdict == "faster" for one in (*results, option.gain) if one
            )

        others = [one for one in self._rivals if one is not chosen and helps(one)]
        booted = [boot.requested for boots in self.boots.values() for boot in boots]
        return combination(baseline, others if chosen is baseline else [chosen, *others], booted)

    def _not_exercised(self, baseline: Option) -> list[str]:
        switched = {name for one in self._options.values() for name, _ in moves(one.state, baseline.state)}
        switched |= {name for one in self._options.values() for name in vm_only_switches(one.request.cmdline)}
        idle = [name for name in VM_ONLY if name in switched and not self._is_exercised(name)]
        return [] if baseline.state.windows else idle

    def _is_exercised(self, vulnerability: str) -> bool:
        return self.vms.exercise(vulnerability, self._measured) or self._ran_a_vm

    @cached_property
    def _measured(self) -> set[str]:
        return {workload for mean in self.gains.values() for workload in mean.workloads}

    def _acts_on_vm_exits(self, config: str) -> bool:
        """Says whether a config changes VM exits only. Some values of `l1tf` turn SMT off too."""
        boots = [
            boot
            for name in (config, self.baseline)
            for boot in self.boots.get(name, ())
            if boot.outcome == "ok"
        ]
        return (
            bool(boots and vm_only_switches(boots[0].requested.cmdline))
            and boots[0].requested.all_settings == boots[-1].requested.all_settings
            and len({boot.observed.smt_active for boot in boots if boot.observed}) == 1
        )

    @cached_property
    def _ran_a_vm(self) -> bool:
        """Only a clear change in a workload of the lab's own shows that a VM ran."""
        return any(
            one.primary and one.workload in self.vms.possible and one.verdict in ("faster", "slower")
            for config in filter(self._acts_on_vm_exits, list(self.boots))
            for one in self.results.get(config, ())
        )

    @cached_property
    def _sound(self) -> list[Option]:
        return [one for one in self._options.values() if not one.failure]

    @cached_property
    def _rivals(self) -> list[Option]:
        """The configs that qualify and were cleanly compared with the baseline, fastest first."""
        clean = (one for one in self._sound if one.gain and not one.lacks and not one.doubt)
        return sorted(clean, key=_speed, reverse=True)

    @cached_property
    def _protections(self) -> dict[str, Protection]:
        return {config: Protection(boots) for config, boots in self.boots.items()}

    @cached_property
    def _options(self) -> dict[str, Option]:
        workloads = self.ranking.workloads(self.host.name)
        proven = {
            boot.config: boot for boots in self.boots.values() for boot in boots if boot.outcome == "ok"
        }
        if self.baseline not in proven:
            return {}
        options = {}
        for config, boot in proven.items():
            protection, gain = self._protections[config], self.gains.get(config)
            losses = [] if config == self.baseline else protection.losses(self._protections[self.baseline])
            lacks = {loss.name: loss for loss in losses if not self.required or loss.name in self.required}
            lacks |= {loss.name: loss for loss in protection.unprotected(self.required)}
            doubt = _doubt(gain, workloads, self.confounds[config], self.results[config]) if gain else ""
            switched = vm_only_switches(boot.requested.cmdline)
            if gain and self._acts_on_vm_exits(config) and not any(map(self._is_exercised, switched)):
                doubt = f"{NOT_EXERCISED}: {WHY}"
            failure = next((str(one) for one in self.failures if one.config == config), "")
            state, lacking = boot.observed or ObservedState(), list(lacks.values())
            options[config] = Option(config, boot.requested, state, gain, losses, lacking, doubt, failure)
        return options


def _speed(option: Option) -> float:
    return option.gain.ratio if option.gain else 1


_LARGEST_LOG = 350


def widened(gain: Geomean, rivals: int) -> tuple[float, float] | tuple[None, None]:
    """The best of many was probably lucky. Bonferroni's intervals hold for all, so also for the winner."""
    if gain.low is None or gain.high is None or gain.df is None:
        return None, None
    if rivals <= 1:
        return gain.low, gain.high
    level = 1 - gain.confidence
    factor = stdtrit(gain.df, 1 - level / 2 / rivals) / stdtrit(gain.df, 1 - level / 2)
    spread = math.exp(min(_LARGEST_LOG, math.log(gain.high / gain.ratio) * factor))
    return gain.ratio / spread, gain.ratio * spread


def _doubt(
    gain: Geomean, workloads: Iterable[str], confounds: Sequence[Notice], results: Sequence[Comparison]
) -> str:
    """Says why a gain cannot be put down to its config. `workloads` are all that the host measured."""
    if lacking := sorted(set(workloads) - set(gain.workloads)):
        return f"it has no result for {listed(lacking)}, so its mean is not like the others'"
    for notice in confounds:
        if not notice.metrics or any(workload in gain.workloads for workload, _ in notice.metrics):
            return notice.text
    for control in (
        one for one in results if one.workload == CONTROL and (one.primary or one.metric == CLOCK)
    ):
        if control.verdict == "faster" and gain.ratio > 1 and control.ratio >= (gain.low or gain.ratio):
            witness = "the control" if control.primary else "the effective clock"
            return f"{witness} is {control.ratio - 1:.1%} faster too, which could be all of its gain"
    return ""


_OF_KVM = ("l1tf", "kvm.nx_huge_pages")


def cautions(
    chosen: Option,
    protection: Protection,
    required: Sequence[str],
    results: Sequence[Comparison],
    ran_a_vm: bool,
) -> Iterator[str]:
    """Yields what to know before following the advice. `results` are those of the chosen config."""
    if exposed := [name for name in protection.open_to_siblings() if not required or name in required]:
        yield f"SMT may expose {listed(exposed)} to a core's other thread. Require nosmt to rule that out"
    arguments = split_arguments(chosen.request.cmdline)
    names = set(map(parameter_name, arguments))
    idle = [
        switch.file
        for switch in map(SWITCHES.__getitem__, _OF_KVM)
        if names & {"mitigations", switch.parameter} and read_mode(switch, chosen.state) == IDLE
    ]
    if idle := [name for name in idle if not required or name in required]:
        yield f"KVM was not in use, so the state of {listed(idle)} does not show what guests could do"
    for argument in () if ran_a_vm else vm_only_forms(chosen.request.cmdline):
        yield f"{argument} acts only on VM exits, so it is {NOT_EXERCISED} by a workload that runs no VM"
    unseen = [argument for argument in arguments if not is_mitigation_argument(argument)]
    unseen += [label for label in chosen.request.windows if label.startswith((REGISTRY_LABEL, UPDATE_LABEL))]
    unseen += [label for label in chosen.request.settings if label not in ("governor", "turbo")]
    if unseen:
        yield f"{listed(unseen)} may give up protection that the recorded state does not show"
    slower = [one.workload for one in results if one.primary and one.verdict == "slower"]
    if slower := [workload for workload in slower if workload != CONTROL]:
        yield f"{chosen.config} makes {listed(slower)} slower"
    if bad := sum(boot.outcome in ("rejected", "failed") for boot in protection.boots):
        yield f"{bad} of the {len(protection.boots)} boots of {chosen.config} failed or were rejected"
