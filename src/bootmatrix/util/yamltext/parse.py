"""From a file to its tree. The tree is built from the parser's events, so YAML's types never apply."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.textfile import read_text
from bootmatrix.util.yamltext.nodes import NOTHING, Entry, Mapping, Node, Sequence, Text, is_empty

_LARGEST_FILE_MIB = 1
_DEEPEST_NESTING = 40
_MOST_CHARACTERS = 2_000_000
_LAYOUT = re.compile(r"^[ \u00a0-]+|:[ \u00a0]+", re.MULTILINE)
_STANDARD_TAG = "tag:yaml.org,2002:"
_NULL_TAG = f"{_STANDARD_TAG}null"
_HARMLESS_TAGS = {None, "!unsafe", _NULL_TAG} | {
    _STANDARD_TAG + name for name in ("str", "int", "float", "bool", "seq", "map")
}


def read_tree(path: Path, problems: Problems) -> Node:
    source = _as_it_looks(read_text(path, _LARGEST_FILE_MIB))
    try:
        documents = list(_Builder(source, problems).documents())
    except MarkedYAMLError as error:
        problems.stop(*explain(error, source))
    except ReaderError as error:
        problems.stop(
            source.count("\n", 0, error.position) + 1,
            f"holds the control character U+{error.character:04X}. Delete it.",
        )
    except (ValueError, OverflowError, AssertionError) as error:
        # The parser lets these through for an impossible escape or %YAML version.
        problems.stop(0, f"not valid YAML: {error}.")
    if len(documents) > 1:
        problems.stop(documents[1].line, "a second YAML document starts here. Remove the `---` above it.")
    return documents[0] if documents else NOTHING


def _as_it_looks(source: str) -> str:
    """Text from a web page is laid out with no-break spaces, and macOS can store an accent apart."""
    spaced = _LAYOUT.sub(lambda layout: layout[0].replace("\u00a0", " "), source)
    return unicodedata.normalize("NFC", spaced)


class _Builder:
    def __init__(self, source: str, problems: Problems) -> None:
        self._events: Iterator[Any] = YAML(typ="base", pure=True).parse(source)
        self._source = source
        self._problems = problems
        self._anchors: dict[str, tuple[Node, int, int]] = {}
        """Each anchor's node, with its size and height."""
        self._size = 0
        self._deepest = 0
        self._last_bare_end: int | None = None

    def documents(self) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, events.NodeEvent) and not is_empty(node := self._node(event, depth=0)):
                yield node

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, line, depth)
        size_before, deepest_before, self._deepest = self._size, self._deepest, depth
        self._grow(1 + len(getattr(event, "value", "")), depth, line)
        if event.tag not in _HARMLESS_TAGS:
            self._problems.stop(line, f"YAML reads {quoted(event.tag)} as a tag. Put the value in quotes.")
        node: Node
        if isinstance(event, events.ScalarEvent):
            node = self._text(event, line)
        elif isinstance(event, events.SequenceStartEvent):
            node = Sequence(line, list(self._children(depth)))
        else:
            node = self._mapping(line, depth)
        if event.anchor:
            self._anchors[event.anchor] = (node, self._size - size_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _text(self, event: Any, line: int) -> Text:
        is_bare = not event.style and event.tag in (None, _NULL_TAG)
        if event.anchor and is_bare and not event.value:
            anchor = quoted(f"&{event.anchor}")
            self._problems.stop(line, f"YAML reads {anchor} as an anchor. Put the value in quotes.")
        follows_comma = is_bare and self._last_bare_end == event.start_mark.index - 1
        self._last_bare_end = event.end_mark.index if is_bare and event.value else None
        written = self._source[event.start_mark.index : event.end_mark.index]
        return Text(line, event.value, is_bare, follows_comma, written)

    def _alias(self, anchor: str, line: int, depth: int) -> Node:
        if anchor not in self._anchors:
            self._problems.stop(
                line,
                f"{quoted('*' + anchor)} names no anchor that is complete above it. "
                "Define the anchor first or, if this is text, put it in quotes.",
            )
        node, size, height = self._anchors[anchor]
        self._grow(size, depth + height, line)
        return node

    def _grow(self, size: int, depth: int, line: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if self._size > _MOST_CHARACTERS:
            self._problems.stop(line, f"aliases expand to over {_MOST_CHARACTERS:,} characters. Use fewer.")
        if depth > _DEEPEST_NESTING:
            self._problems.stop(line, f"nested more than {_DEEPEST_NESTING} levels deep. Flatten it.")

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _mapping(self, line: int, depth: int) -> Mapping:
        own: dict[str, Entry] = {}
        entries: dict[str, Entry] = {}
        children = self._children(depth)
        for key, value in zip(children, children, strict=True):
            if not isinstance(key, Text):
                self._problems.stop(
                    key.line, "a key must be text. Put a value that starts with {{ in quotes."
                )
            if is_empty(value):
                # The parser places an empty value where the next one starts.
                value = Text(key.line, value.text if isinstance(value, Text) else "", is_bare=True)
            if key.text in own:
                first = own[key.text].key.line
                message = f"the key {quoted(key.text)} is repeated (first on line {first}). Keep one."
                self._problems.add(key.line, message)
                continue
            own[key.text] = Entry(key, value)
            if key.is_bare and key.text == "<<":
                entries |= {name: entry for name, entry in self._merged(value).items() if name not in entries}
            else:
                entries[key.text] = own[key.text]
        return Mapping(line, entries)

    def _merged(self, value: Node) -> dict[str, Entry]:
        merged: dict[str, Entry] = {}
        for source in value.items if isinstance(value, Sequence) else [value]:
            if not isinstance(source, Mapping):
                self._problems.stop(source.line, "`<<` merges mappings only, as in `<<: *name`.")
            merged |= {name: entry for name, entry in source.entries.items() if name not in merged}
        return merged


_REMEDIES = (
    (r"^ *\t", "Indent with spaces, not tabs."),
    (r"\t", "Replace the tab with a space."),
    (r"[\u00a0\u2000-\u200b\u202f\u3000]", "Replace the no-break or other special space with a plain one."),
    (r"^ *```", "Remove the lines of backticks, which belong to Markdown."),
    (r"^(<{7}|={7}|>{7})", "Resolve the merge conflict."),
    (r"^[^#{]*: [^#{'\"]*: ", "Put a value that holds ': ' in quotes."),
    (r"(: |- |\[)[*@`%!&]|\{\{", "Put a value that starts with a symbol in quotes."),
)


def explain(error: MarkedYAMLError, source: str) -> tuple[int, str]:
    """Returns the line of a syntax error, and what to do about it in a user's words."""
    lines = source.rstrip("\n").split("\n")
    line = min(error.problem_mark.line + 1, len(lines))
    context = ""
    if error.context and error.context_mark and error.context_mark.line + 1 < line:
        context = f" {error.context} that starts on line {error.context_mark.line + 1}"
    remedy = next(
        (remedy for pattern, remedy in _REMEDIES if re.search(pattern, lines[line - 1][:500])),
        "Check the indentation, brackets and quotes.",
    )
    if "escape" in (error.problem or ""):
        remedy = "Put a pattern or a Windows path in single quotes, where a backslash stands for itself."
    return line, f"not valid YAML: {error.problem}{context}. {remedy}"
