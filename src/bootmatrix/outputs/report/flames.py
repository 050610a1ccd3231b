"""The report's explanations, each with the tree that its flame graph is drawn from."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field

from bootmatrix.analysis.explanation.explain import Explanation, explain
from bootmatrix.analysis.explanation.profiles import KERNEL, Sides, mean_stacks, profiled_boots
from bootmatrix.analysis.model import Analysis
from bootmatrix.analysis.selection import Selection
from bootmatrix.outputs import explain_text
from bootmatrix.outputs.explain_text import Table
from bootmatrix.results.dataset import Dataset

MOST_EXPLAINED = 100
_NARROWEST = 0.002
"""A frame below this share of the graph counts with its caller."""


@dataclass(frozen=True)
class Explained:
    host: str
    title: str
    answer: str
    missing: list[str]
    tables: list[Table]
    notes: list[str]
    flame: str
    """It is JSON: [name, width, time before and after, its symbol's change if that is a finding, callees]."""


@dataclass
class _Frame:
    width: float = 0
    before: float = 0
    after: float = 0
    callees: dict[str, "_Frame"] = field(default_factory=dict)


def explained(dataset: Dataset, analysis: Analysis, hosts: Collection[str]) -> list[Explained]:
    """The largest changes come first."""
    if not hosts or not any(
        plan.explain for one in dataset.sweeps for plan in one.manifest.plan.hosts.values()
    ):
        return []
    return [
        Explained(
            one.result.host,
            explain_text.title(one),
            " ".join(explain_text.sentences(one)),
            one.missing,
            list(explain_text.tables(one)),
            list(explain_text.notes(one)),
            _flame(one, one.profiled) if one.profiled else "",
        )
        for one in explain(profiled_boots(dataset), analysis, Selection(list(hosts)), MOST_EXPLAINED)
    ]


def _flame(explanation: Explanation, sides: Sides) -> str:
    """A stack is as wide as on its slower side, so that code which has vanished is still there to see."""
    old, new, root = mean_stacks(sides.baseline), mean_stacks(sides.config), _Frame()
    for stack in old.keys() | new.keys():
        before, after, frames = old.get(stack, 0), new.get(stack, 0), [root]
        for name in stack.split(";"):
            frames.append(frames[-1].callees.setdefault(name, _Frame()))
        for frame in frames:
            frame.width += max(before, after)
            frame.before += before
            frame.after += after
    findings = {one.symbol + KERNEL * one.kernel: one.delta for one in explanation.symbols if one.is_finding}

    def listed(name: str, frame: _Frame) -> list[object]:
        callees = [each for each in sorted(frame.callees.items()) if each[1].width >= _NARROWEST * root.width]
        times = (round(time / root.before, 5) for time in (frame.width, frame.before, frame.after))
        return [
            name.removesuffix(KERNEL),
            *times,
            round(findings.get(name, 0), 5),
            [listed(*c) for c in callees],
        ]

    return json.dumps(listed("all", root), separators=(",", ":"))
