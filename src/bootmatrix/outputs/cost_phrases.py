"""A split of the cost in words, for every format that shows one."""

from collections.abc import Iterable, Sequence

from bootmatrix.analysis.model import ALL, Cost, Split
from bootmatrix.analysis.vm_exits import NOT_EXERCISED
from bootmatrix.outputs import phrases

TITLE = "What each mitigation costs"
MISSING = "missing"
KEY = (
    "A cost is the share of the baseline's time that goes when that mitigation alone is turned off. "
    "The remainder is the total less the parts: below zero they overlap, and above zero some cost is in none "
    "of them. An alternative shows what its mitigation still costs in that form."
)


def by_host(splits: Iterable[Split]) -> list[list[Split]]:
    """A host that is in two sweeps has two groups."""
    groups: dict[tuple[str, str], list[Split]] = {}
    for split in splits:
        groups.setdefault((split.host.name, split.baseline), []).append(split)
    return list(groups.values())


def subject(split: Split) -> str:
    if not split.index:
        return f"{split.workload} {split.metric}"
    workloads = phrases.count(len(split.workloads), "workload")
    return f"mean of {'all' if split.index == ALL else split.index} ({workloads})"


def label(cost: Cost) -> str:
    form = cost.config.removeprefix(f"{cost.factor}-")
    return {"part": cost.factor, "alternative": f"{cost.factor} as {form}"}.get(cost.kind, cost.kind)


def size(cost: Cost) -> str:
    if not cost.exercised:
        return NOT_EXERCISED
    return MISSING if cost.cost is None else _percent(cost.cost)


def figure(cost: Cost) -> str:
    return size(cost) + " †" * bool(cost.warnings)


def interval_name(splits: Sequence[Split]) -> str:
    return phrases.interval_name(cost for split in splits for cost in split.costs if cost.low is not None)


def interval(cost: Cost) -> str:
    return "" if cost.low is None or cost.high is None else f"{_percent(cost.low)} to {_percent(cost.high)}"


def of_total(cost: Cost, split: Split) -> str:
    """Returns the cost's share of the total, unless that may be zero: a share of noise could be anything."""
    total = split.total
    if cost.kind == "total" or cost.cost is None or not total.cost or (total.low or 0) <= 0:
        return ""
    return f"{round(100 * cost.cost / total.cost):,}%"


def cells(cost: Cost, split: Split) -> list[str]:
    return [figure(cost), interval(cost), of_total(cost, split)]


def remarks(splits: Sequence[Split]) -> list[str]:
    """Returns what is missing on one host, and which switches moved more than their factor."""
    costs = [cost for split in splits for cost in split.costs]
    absent = (
        f"{label(cost)} is {'missing: ' * cost.exercised}{cost.missing}" for cost in costs if cost.missing
    )
    moved = (f"{label(cost)}: its switch {note}" for cost in costs for note in cost.notes)
    return list(dict.fromkeys([*absent, *moved]))


def note(cost: Cost) -> str:
    return "; ".join(filter(None, [cost.missing, *cost.notes, *cost.warnings]))


def _percent(fraction: float) -> str:
    """Rounds to a tenth of a percent always, so that a column can be added up by eye."""
    return f"{fraction:z,.1%}"
