"""The keys that decide how many rounds a host runs: `budget`, `precision` and `max_rounds`."""

import re

from bootmatrix.experiment.model import DEFAULT_MAX_ROUNDS, MOST_ROUNDS, Limits
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Node, descend, is_empty

_NUMBER = r"([0-9]{1,9}(?:[.,][0-9]{1,2})?|\.[0-9]{1,2})"
_UNITS = {"d(?:ays?)?": 86400, "h(?:ours?|rs?)?": 3600, "m(?:in(?:ute)?s?)?": 60, "s(?:ec(?:ond)?s?)?": 1}
_DURATION = re.compile(r"\s*".join(rf"(?:{_NUMBER}\s*{unit})?" for unit in _UNITS), re.IGNORECASE)
_PERCENTAGE = re.compile(rf"(?:±|\+/?-)?\s*{_NUMBER}\s*%")


def read_limits(tree: Node, rounds: int, max_rounds: int | None, problems: Problems) -> Limits | None:
    budget, precision, most = (descend(tree, key) for key in ("budget", "precision", "max_rounds"))
    if is_empty(budget) and is_empty(precision):
        if not is_empty(most) and not (budget.variable or precision.variable):
            problems.add(most.line, "'max_rounds' needs `precision` or `budget`. Without them, set `rounds`.")
        return None
    has_rounds = not is_empty(descend(tree, "rounds"))
    if max_rounds and max_rounds < rounds and has_rounds:
        problems.add(most.line, f"'max_rounds' is below 'rounds', which is {rounds}. Raise it.")
    usual = (
        max(DEFAULT_MAX_ROUNDS, rounds) if not is_empty(precision) else rounds if has_rounds else MOST_ROUNDS
    )
    return Limits(
        budget_seconds=_read_budget(budget, problems),
        precision=_read_precision(precision, problems),
        max_rounds=max_rounds or usual,
    )


def _read_budget(node: Node, problems: Problems) -> float | None:
    if (text := values.as_text(node, "'budget'", problems)) is None:
        return None
    match = _DURATION.fullmatch(text.strip())
    parts = zip(match.groups(), _UNITS.values(), strict=True) if match else ()
    seconds = sum(_number(count) * unit for count, unit in parts if count)
    if not seconds:
        problems.add(node.line, f"'budget' cannot be {quoted(text)}. Give a time such as 8h, 90min or 1h30m.")
    return seconds


def _read_precision(node: Node, problems: Problems) -> float | None:
    if (text := values.as_text(node, "'precision'", problems)) is None:
        return None
    match = _PERCENTAGE.fullmatch(text.strip())
    percent = _number(match[1]) if match else 0
    if not 0 < percent < 100:
        problems.add(
            node.line, f"'precision' cannot be {quoted(text)}. Give a percentage such as 1% or 0.5%."
        )
    return percent / 100


def _number(text: str) -> float:
    return float(text.replace(",", "."))
