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


def answer(results: HostResults, planned: Sequence[str] = ()) -> Markup:
    """`planned` are the configs that the host was to boot: one without a result must not go unmentioned."""
    if not results.overall:
        return _no_answer(results)
    overall = results.overall
    clauses = [*_clear(overall), *_equivalent(results), *_unsettled(overall)]
    compared = {results.baseline, *(one.config for one in overall)}
    if lacking := [name for name in dict.fromkeys([*planned, *results.host.configs]) if name not in compared]:
        clauses.append(_names(lacking) + _verb(lacking, " has", " have") + " no overall result")
    opening = Markup("Against {}, {}, ").format(_name(results.baseline), _scope(overall))
    return opening + Markup("; ").join(clauses) + "." + _largest_change(results)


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


def _equivalent(results: HostResults) -> list[Markup]:
    clauses = []
    if alike := [one.config for one in results.overall if one.verdict == "equivalent"]:
        clauses.append(
            _names(alike) + _verb(alike, " is", " are") + f" within {phrases.percent(results.margin)}"
        )
    if idle := results.host.no_effect:
        clauses.append(_names(idle) + _verb(idle, " leaves", " leave") + " the host's state unchanged")
    return clauses


def _unsettled(overall: Sequence[Geomean]) -> list[Markup]:
    unsettled = sorted((one for one in overall if one.verdict == "inconclusive"), key=_size, reverse=True)
    if not unsettled:
        return []
    figures = [_name(one.config) + " measured " + _hedged(one) for one in unsettled[:_MOST_FIGURES]]
    if rest := len(unsettled) - len(figures):
        figures.append(Markup("{} more changed less").format(rest))
    reason = " with too few boots to measure the noise" * all(one.low is None for one in unsettled)
    return [_joined(figures) + Markup(", which is <b>inconclusive</b>") + reason]


def _largest_change(results: HostResults) -> Markup:
    primary = [one for one in results.comparisons if one.primary]
    if len({one.workload for one in primary}) < 2:
        return Markup()
    if clear := [one for one in primary if one.verdict in _CLEAR]:
        largest = max(clear, key=_size)
        sentence = Markup(" The largest clear change is in {}, where {} is {}.")
        return sentence.format(largest.workload, _name(largest.config), _figure(largest))
    if all(one.low is None for one in primary):
        largest = max(primary, key=_size)
        sentence = Markup(" The widest gap is in {}, where {} measured {}.")
        return sentence.format(largest.workload, _name(largest.config), _hedged(largest))
    return Markup(" No single workload is clearly faster or slower.")


def _figure(estimate: Estimate) -> Markup:
    return Markup('<b class="{}">{}</b>{}').format(
        estimate.verdict, phrases.change(estimate.ratio), _interval(estimate)
    )


def _hedged(estimate: Estimate) -> Markup:
    return phrases.change(estimate.ratio) + _interval(estimate)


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
