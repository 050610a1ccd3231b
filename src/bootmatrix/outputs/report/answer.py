"""A host's result in a sentence or two, which claim no more than the verdicts do."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from bootmatrix.analysis.model import Estimate, Geomean
from bootmatrix.outputs import phrases
from bootmatrix.outputs.report.hosts import HostResults

_MOST_FIGURES = 3
_MOST_NAMES = 4
_CLEAR = ("faster", "slower")


def answer(results: HostResults, planned: Sequence[str] = ()) -> list[Markup]:
    """`planned` are the configs that the host was to boot: one without a result must not go unmentioned."""
    if not results.overall:
        return [_no_answer(results), *_failures(results)]
    overall = results.overall
    idle = [one for one in overall if one.config in results.host.no_effect]
    real = [one for one in overall if one.config not in results.host.no_effect]
    clauses = [*_clear(real), *_equivalent(real, results.margin), *_unsettled(real), *_without_effect(idle)]
    compared = {results.baseline, *(one.config for one in overall)}
    if lacking := [name for name in dict.fromkeys([*planned, *results.host.configs]) if name not in compared]:
        clauses.append(_names(lacking) + _verb(lacking, " has", " have") + " no overall result")
    opening = Markup("Against {}, {}, ").format(_name(results.baseline), _scope(overall))
    summary = opening + Markup("; ").join(clauses) + "."
    return [summary, *_failures(results), *_largest_change(results), *_hidden_costs(results)]


def _no_answer(results: HostResults) -> Markup:
    configs = results.host.configs
    if not configs:
        return Markup("No result: this host has no usable samples.")
    if results.baseline not in configs:
        return Markup("No result: the baseline, {}, has no samples here.").format(_name(results.baseline))
    if len(configs) == 1:
        return Markup("No result: only {} has samples here.").format(_name(configs[0]))
    return Markup("No overall result: no config shares a primary metric with {}.").format(
        _name(results.baseline)
    )


def _scope(overall: Sequence[Geomean]) -> str:
    sets = {frozenset(one.workloads) for one in overall}
    if len(sets) > 1:
        return "over the workloads that each config shares with it"
    workloads = overall[0].workloads
    return (
        f"in {workloads[0]}" if len(workloads) == 1 else f"over {phrases.count(len(workloads), 'workload')}"
    )


def _clear(overall: Sequence[Geomean]) -> list[Markup]:
    clear = sorted((one for one in overall if one.verdict in _CLEAR), key=lambda one: -one.ratio)
    if len(clear) <= _MOST_FIGURES:
        return [_joined([_name(one.config) + " is " + _figure(one) for one in clear])] if clear else []
    ends = Markup("{} configs differ, from {} at {} to {} at {}")
    best, worst = clear[0], clear[-1]
    return [ends.format(len(clear), _name(best.config), _figure(best), _name(worst.config), _figure(worst))]


def _equivalent(overall: Sequence[Geomean], margin: float) -> list[Markup]:
    alike = [one.config for one in overall if one.verdict == "equivalent"]
    if not alike:
        return []
    return [_names(alike) + _verb(alike, " is", " are") + f" equivalent, within {phrases.percent(margin)}"]


def _unsettled(overall: Sequence[Geomean]) -> list[Markup]:
    unsettled = [one for one in overall if one.verdict == "inconclusive"]
    explained = [one for one in unsettled if one.reason]
    clauses = [
        Markup("{} is inconclusive{}, as {}").format(_name(one.config), _interval(one), _reason(one))
        for one in explained[:_MOST_FIGURES]
    ]
    if rest := [one.config for one in explained[_MOST_FIGURES:]]:
        clauses.append(_names(rest) + _verb(rest, " is", " are") + " inconclusive too")
    unsettled = [one for one in unsettled if not one.reason]
    if noisy := [one for one in unsettled if one.low is not None]:
        names = [one.config for one in noisy]
        detail = _interval(noisy[0]) if len(noisy) == 1 else ""
        clauses.append(_names(names) + _verb(names, " is", " are") + " inconclusive" + detail)
    if unmeasured := [one for one in unsettled if one.low is None]:
        clauses.append(
            _measurements(unmeasured) + Markup(", which is <b>inconclusive</b> without more boots")
        )
    return clauses


def _reason(estimate: Estimate) -> str:
    reason = estimate.reason or ""
    return f"that {reason}" if estimate.detectable is not None else reason


def _without_effect(idle: Sequence[Geomean]) -> list[Markup]:
    """A difference where the state is the same has another cause, so it is not put down to the config."""
    clauses = []
    if quiet := [one.config for one in idle if one.verdict not in _CLEAR]:
        clauses.append(_names(quiet) + _verb(quiet, " has", " have") + " no effect on this host")
    if odd := [one for one in idle if one.verdict in _CLEAR]:
        subject = _verb([one.config for one in odd], "it changes", "they change")
        clauses.append(_measurements(odd) + f" although {subject} nothing on this host")
    return clauses


def _largest_change(results: HostResults) -> list[Markup]:
    primary = [one for one in results.comparisons if one.primary]
    if len({one.workload for one in primary}) < 2:
        return []
    clear = [one for one in primary if one.verdict in _CLEAR]
    if caused := [one for one in clear if one.config not in results.host.no_effect]:
        largest = max(caused, key=_size)
        sentence = Markup("The largest clear change is in {}, where {} is {}.")
        return [sentence.format(largest.workload, _name(largest.config), _figure(largest))]
    if any(one.reason for one in primary):
        return []
    if all(one.low is None for one in primary):
        largest = max(primary, key=_size)
        return [Markup("The widest gap is in {}, where {}.").format(largest.workload, _measured(largest))]
    return [] if clear else [Markup("No single workload is clearly faster or slower.")]


def _failures(results: HostResults) -> list[Markup]:
    found = results.failures
    sentences = [
        Markup('<b class="slower">{}</b>: {}.').format(one.summary, one.cause.rstrip("."))
        for one in found[:_MOST_FIGURES]
    ]
    if rest := len(found) - len(sentences):
        sentences.append(Markup("The warnings name {}.").format(phrases.count(rest, "more failure")))
    return sentences


def _hidden_costs(results: HostResults) -> list[Markup]:
    found = results.hidden_costs
    sentences = [Markup("{}.").format(one.text) for one in found[:_MOST_FIGURES]]
    if rest := len(found) - len(sentences):
        sentences.append(Markup("The warnings name {}.").format(phrases.count(rest, "more hidden cost")))
    return sentences


def _figure(estimate: Estimate) -> Markup:
    return Markup('<b class="{}">{}</b>{}').format(
        estimate.verdict, phrases.change(estimate.ratio), _interval(estimate)
    )


def _measurements(estimates: Sequence[Estimate]) -> Markup:
    figures = [_measured(one) for one in sorted(estimates, key=_size, reverse=True)[:_MOST_FIGURES]]
    if rest := len(estimates) - len(figures):
        figures.append(Markup("{} more moved less").format(rest))
    return _joined(figures)


def _measured(estimate: Estimate) -> Markup:
    return _name(estimate.config) + f" measured {phrases.change(estimate.ratio)}" + _interval(estimate)


def _interval(estimate: Estimate) -> Markup:
    if estimate.low is None:
        return Markup()
    unpaired = "" if estimate.paired else ", unpaired"
    return Markup(' <span class="interval">({}{})</span>').format(phrases.interval(estimate), unpaired)


def _size(estimate: Estimate) -> float:
    return abs(math.log(estimate.ratio))


def _name(config: str) -> Markup:
    return Markup("<code>{}</code>").format(config)


def _names(configs: Sequence[str]) -> Markup:
    if len(configs) <= _MOST_NAMES:
        return _joined([_name(config) for config in configs])
    named = [_name(config) for config in configs[: _MOST_NAMES - 1]]
    return _joined([*named, Markup("{} more").format(len(configs) - len(named))])


def _joined(parts: Sequence[Markup]) -> Markup:
    return Markup(", ").join(parts[:-1]) + " and " + parts[-1] if len(parts) > 1 else parts[0]


def _verb(subjects: Sequence[str], one: str, several: str) -> str:
    return one if len(subjects) == 1 else several
