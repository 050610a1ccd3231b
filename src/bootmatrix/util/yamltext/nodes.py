"""The tree that a YAML file gives."""

import re
from dataclasses import dataclass, field
from typing import Any

_NULL_WORDS = ("", "~", "null", "Null", "NULL")


@dataclass(frozen=True)
class Text:
    line: int
    text: str
    is_bare: bool = False
    """True if the text was written without quotes."""
    follows_comma: bool = False
    """True if a comma with no space split the text from the one before it, inside `[]` or `{}`."""
    written: str = ""
    """The text as it stands in the file, with its quotes and line breaks."""
    variable: str = ""
    """The variable in whose place the text stands. Empty text means that the lab has not supplied it."""

    def line_of(self, word: str) -> int:
        """Returns the line on which a word stands, in a value that may take several lines."""
        match = re.search(rf"""(?<![^\s"']){re.escape(word)}(?![^\s"'])""", self.written)
        return self.line + (self.written.count("\n", 0, match.start()) if match else 0)


@dataclass(frozen=True)
class Sequence:
    line: int
    items: list["Node"] = field(default_factory=list)
    variable: str = ""


@dataclass(frozen=True)
class Entry:
    key: Text
    value: "Node"


@dataclass(frozen=True)
class Mapping:
    line: int
    entries: dict[str, Entry] = field(default_factory=dict)
    variable: str = ""


Node = Text | Sequence | Mapping

NOTHING = Text(0, "", is_bare=True)


def is_empty(node: Node) -> bool:
    return isinstance(node, Text) and node.is_bare and node.text in _NULL_WORDS


def to_plain(node: Node) -> Any:
    """Returns the tree as lists, dictionaries and text, without the empty values."""
    if isinstance(node, Sequence):
        return [to_plain(item) for item in node.items if not is_empty(item)]
    if isinstance(node, Mapping):
        return {
            key: to_plain(entry.value) for key, entry in node.entries.items() if not is_empty(entry.value)
        }
    return node.text


def from_plain(value: Any, line: int = 0) -> Node:
    if isinstance(value, list | tuple):
        return Sequence(line, [from_plain(item, line) for item in value])
    if isinstance(value, dict):
        return Mapping(line, {key: Entry(Text(line, key), from_plain(value[key], line)) for key in value})
    return NOTHING if value is None else Text(line, str(value))


def descend(node: Node, *steps: str | int) -> Node:
    """Returns the value at these keys and list positions, or else an empty one on the nearest line."""
    for step in steps:
        if isinstance(node, Mapping) and step in node.entries:
            node = node.entries[str(step)].value
        elif isinstance(node, Sequence) and isinstance(step, int) and step < len(node.items):
            node = node.items[step]
        else:
            return Text(node.line, "", is_bare=True)
    return node
