"""Sets the runs under perf of each config against those of the baseline."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from bootmatrix.analysis.explanation.crossings import Crossings, crossings, is_priced
from bootmatrix.analysis.explanation.profiles import Profiled, ProfiledBoots, Sides, mean_stacks
from bootmatrix.analysis.explanation.symbols import Change, mitigation_changes, symbol_changes
from bootmatrix.analysis.model import Analysis, Comparison
from bootmatrix.analysis.selection import Selection
from bootmatrix.mitigations.linux.symbols import unseen


@dataclass(frozen=True)
class Count:
    """The values are for one run, and the ratio is for equal work."""

    value: float
    baseline_value: float
    ratio: float | None


@dataclass(frozen=True)
class Unseen:
    mitigation: str
    where: str
    active_under: list[str]


@dataclass
class Explanation:
    result: Comparison
    """The timed result, of the workload's primary metric."""
    boots: int = 0
    events: dict[str, Count] = field(default_factory=dict)
    crossings: Crossings | None = None
    sampled_event: str | None = None
    symbols: list[Change] = field(default_factory=list)
    mitigations: list[Change] = field(default_factory=list)
    unseen: list[Unseen] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """It says what could not be told, and why."""
    profiled: Sides | None = None


def explain(
    boots: ProfiledBoots, analysis: Analysis, selection: Selection, most: int | None = None
) -> Iterator[Explanation]:
    """Yields one for each primary result that has a record of perf. The largest changes come first."""
    results = [
        one
        for one in analysis.comparisons
        if one.primary and (one.host, one.workload) in boots and selection.has_host(one.host)
    ]
    results.sort(key=lambda one: (one.verdict not in ("faster", "slower"), min(one.ratio, 1 / one.ratio)))
    for result in results[:most]:
        sides = (boots[result.host, result.workload][name] for name in (result.baseline, result.config))
        # A boot keeps the profile that it has read, so copies let each result's go in turn.
        yield _explain(result, *([boot.unread() for boot in side] for side in sides))


def folded_stacks(profiled: ProfiledBoots, baseline: str, selection: Selection) -> Iterator[str]:
    """Yields lines whose weights are millionths of the baseline's time, so that widths can be compared."""
    chosen = {
        (host, workload): by_config
        for (host, workload), by_config in profiled.items()
        if selection.has_host(host) and selection.has_workload(workload)
    }
    varies = [len(set(names)) > 1 for names in zip(*chosen, strict=True)]
    for labels, by_config in chosen.items():
        means = {
            config: mean_stacks([boot for boot in map(Profiled.unread, boots) if boot.stacks])
            for config, boots in by_config.items()
            if selection.has_config(config, baseline)
        }
        whole = sum((means.get(baseline) or next(filter(None, means.values()), {})).values())
        for config, stacks in means.items():
            names = [name for name, is_shown in zip(labels, varies, strict=True) if is_shown] + [config]
            root = ";".join(name.replace(";", ":") for name in names)
            weights = ((stack, round(1e6 * time / whole)) for stack, time in sorted(stacks.items()))
            yield from (f"{root};{stack} {weight}" for stack, weight in weights if weight)


def _explain(result: Comparison, baseline: list[Profiled], config: list[Profiled]) -> Explanation:
    found, level = Explanation(result), 1 - result.confidence
    for name, boots in ((result.baseline, baseline), (result.config, config)):
        lacks = [text for boot in boots for text in _lacks(boot)]
        found.missing += [
            f"In {lacks.count(text)} of {len(boots)} boots of {name}, {text}" for text in dict.fromkeys(lacks)
        ]
        found.missing += [f"{name} has no runs under perf"] * (not boots)
    baseline, config = ([boot for boot in side if not boot.perf.cause] for side in (baseline, config))
    sides = Sides.of(baseline, config)
    if sides.df < 0:
        return found
    found.boots, found.events = sides.df + 1, _counts(sides)

    priced = Sides.of(*([boot for boot in side if is_priced(boot)] for side in (baseline, config)))
    if any(boot.perf.has_parts for boot in sides.both):
        found.missing.append(
            f"A run of {result.workload} has several parts, which perf cannot tell apart. So its crossings "
            f"are not priced, and its unit of work follows {result.metric} alone"
        )
    elif priced.df >= 0:
        found.crossings = crossings(priced, level, result.verdict in ("faster", "slower"))
    elif not any(boot.prices for boot in sides.both):
        found.missing.append(
            "Add the workload `syscall` to learn how much of the change is the price of system calls, "
            "context switches and page faults"
        )

    profiled = Sides.of(*([boot for boot in side if boot.stacks] for side in (baseline, config)))
    events = {boot.perf.sampled_event for boot in profiled.both}
    if len(events) > 1:
        found.missing.append(
            "The profiles are not compared, since some were sampled by the timer and others by cycles"
        )
    elif profiled.df >= 0:
        found.profiled, found.sampled_event = profiled, events.pop()
        found.symbols, found.mitigations = (
            symbol_changes(profiled, level),
            mitigation_changes(profiled, level),
        )
        found.unseen = _unseen(profiled, by_timer=found.sampled_event == "cpu-clock")
    return found


def _lacks(boot: Profiled) -> list[str]:
    if boot.perf.cause:
        return [f"perf told nothing: {boot.perf.cause.rstrip('.')}"]
    is_lost = bool(boot.perf.stacks) and not boot.stacks
    return boot.perf.problems + ["the file with the profile is missing or damaged"] * is_lost


def _counts(sides: Sides) -> dict[str, Count]:
    counts, records = {}, [boot.perf for boot in sides.both]
    for event in (event for event in records[0].events if all(event in each.events for each in records)):
        old, new = sides.means([each.events[event] for each in records])
        before, after = sides.means([each.events[event] / each.counted_work for each in records])
        counts[event] = Count(new, old, after / before if before else None)
    return counts


def _unseen(sides: Sides, by_timer: bool) -> list[Unseen]:
    """Those that only one side has come first, since only they can be a cause."""
    active: dict[tuple[str, str], list[str]] = {}
    for boot in (sides.baseline[0].boot, sides.config[0].boot):
        for key in unseen(boot.observed.vulnerabilities if boot.observed else {}, by_timer):
            active.setdefault(key, []).append(boot.config)
    found = [Unseen(*key, configs) for key, configs in active.items()]
    return sorted(found, key=lambda one: len(one.active_under))
