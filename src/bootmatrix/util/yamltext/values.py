"""Typed values from a tree. A wrong one is noted as a problem and read as no value."""

import math
import re
from collections.abc import Collection

from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import is_printable, quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext.nodes import Entry, Mapping, Node, Sequence, Text, is_empty

_WHOLE_NUMBER = re.compile(r"([+-]?[0-9](?:_?[0-9]){0,30})(?:\.0)?")
_HEXADECIMAL = re.compile(r"0[xX][0-9a-fA-F]{1,16}")
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_TRUTH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def as_text(node: Node, what: str, problems: Problems) -> str | None:
    if not isinstance(node, Text):
        problems.add(node.line, f"{what} must be one value, not {_shape(node)}.")
        return None
    return None if is_empty(node) else node.text


def as_choice(node: Node, what: str, choices: Collection[str], problems: Problems) -> str | None:
    text = as_text(node, what, problems)
    if text is None or text in choices:
        return text
    problems.add(node.line, f"{what} cannot be {quoted(text)}. {suggest(text, choices)}")
    return None


def as_integer(node: Node, what: str, problems: Problems) -> int | None:
    if (text := as_text(node, what, problems)) is None:
        return None
    if match := _WHOLE_NUMBER.fullmatch(text.strip()):
        return int(match[1])
    if _HEXADECIMAL.fullmatch(text.strip()):
        return int(text, 16)
    problems.add(node.line, f"{what} must be a whole number, such as 5 or 20000, not {quoted(text)}.")
    return None


def as_number(node: Node, what: str, problems: Problems) -> float | None:
    if (text := as_text(node, what, problems)) is None:
        return None
    if _NUMBER.fullmatch(text.strip()) and math.isfinite(float(text)):
        return float(text)
    problems.add(node.line, f"{what} must be a number, such as 2 or 0.5, not {quoted(text)}.")
    return None


def as_boolean(node: Node, what: str, problems: Problems) -> bool | None:
    if (text := as_text(node, what, problems)) is None:
        return None
    truth = _TRUTH.get(text.strip().lower())
    if truth is None:
        problems.add(node.line, f"{what} must be true or false, not {quoted(text)}.")
    return truth


def as_items(node: Node, what: str, problems: Problems) -> list[Node]:
    """A single value is a list of one."""
    if isinstance(node, Mapping):
        problems.add(node.line, f"{what} must be a list, not a mapping. Start each item with `- `.")
        return []
    return [item for item in (node.items if isinstance(node, Sequence) else [node]) if not is_empty(item)]


def as_entries(node: Node, what: str, problems: Problems) -> dict[str, Entry]:
    if isinstance(node, Mapping):
        return node.entries
    if not is_empty(node):
        problems.add(node.line, f"{what} must be a mapping of `key: value` lines, not {_shape(node)}.")
    return {}


def as_fields(node: Node, what: str, keys: Collection[str], problems: Problems) -> dict[str, Node]:
    """Returns the values of a mapping that may have only these keys."""
    fields = {}
    for key, entry in as_entries(node, what, problems).items():
        if key in keys:
            fields[key] = entry.value
        else:
            remedy = punctuation_remedy(entry, keys) or suggest(key, keys)
            problems.add(entry.key.line, f"unknown key {quoted(key)} in {what}. {remedy}")
    return fields


def punctuation_remedy(unknown: Entry, keys: Collection[str]) -> str | None:
    """Says what to do if an unknown key comes from a comma or colon, and is no misspelling."""
    if is_empty(unknown.value) and unknown.key.follows_comma:
        return "Inside {}, a comma ends a value: put the whole value in quotes."
    if unknown.key.text.partition(":")[0] in keys:
        return "Put a space after the colon."
    return None


def _shape(node: Node) -> str:
    if isinstance(node, Text):
        return f"the text {quoted(node.text)}"
    return "a list" if isinstance(node, Sequence) else "a mapping"


def as_line(node: Node, what: str, problems: Problems) -> str:
    text = (as_text(node, what, problems) or "").strip()
    if not is_printable(text):
        problems.add(node.line, f"{what} holds a line break or an invisible character. Delete it.")
    return text


def given_fields(node: Node, what: str, keys: tuple[str, ...], problems: Problems) -> dict[str, Node]:
    fields = as_fields(node, what, keys, problems)
    return {key: value for key, value in fields.items() if not is_empty(value)}
