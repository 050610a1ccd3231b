"""What a lab supplies to an experiment: declared under `variables`, and written `$NAME` as a whole value."""

import re
from collections.abc import Mapping as Values
from dataclasses import replace
from typing import Any

from bootmatrix.experiment.model import Variable
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Entry, Mapping, Node, Sequence, Text, descend, from_plain, is_empty

KEY = "variables"
_NAME = re.compile(r"[a-z][a-z0-9_]*")


def fill_in(
    tree: Mapping, supplied: Values[str, Any], problems: Problems
) -> tuple[Mapping, dict[str, Variable]]:
    """A variable that has no value reads as an empty one, so that the rest can be checked and planned."""
    filler = _Filler(problems)
    for name, entry in values.as_entries(descend(tree, KEY), quoted(KEY), problems).items():
        filler.declare(entry, supplied.get(name))
    if not filler.variables:
        return tree, {}
    entries = {
        key: entry if key == KEY else replace(entry, value=filler.filled(entry.value, (key,)))
        for key, entry in tree.entries.items()
    }
    for name in (name for name, variable in filler.variables.items() if not variable.places):
        line = descend(tree, KEY, name).line
        problems.add(
            line, f"the variable {quoted(name)} is not used. Write ${name} as a whole value, or remove it."
        )
    return Mapping(tree.line, entries), filler.variables


class _Filler:
    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.variables: dict[str, Variable] = {}
        self._values: dict[str, Any] = {}
        self._defaults: dict[str, Node] = {}

    def declare(self, entry: Entry, value: Any) -> None:
        name, node = entry.key.text, entry.value
        what = f"the variable {quoted(name)}"
        if not _NAME.fullmatch(name):
            self.problems.add(
                entry.key.line, f"{what} needs a name of small letters, digits and underscores."
            )
        fields = {"about": node}
        if isinstance(node, Mapping):
            fields = values.as_fields(node, what, ("about", "default"), self.problems)
        if "default" in fields and not is_empty(fields["default"]):
            self._defaults[name] = fields["default"]
        if value not in (None, ""):
            self._values[name] = value
        about = values.as_text(fields.get("about", descend(node, "about")), what, self.problems) or ""
        is_missing = name not in self._values and name not in self._defaults
        self.variables[name] = Variable(about=" ".join(about.split()), is_missing=is_missing)

    def filled(self, node: Node, path: tuple[str, ...]) -> Node:
        if isinstance(node, Sequence):
            return Sequence(node.line, [self.filled(item, path) for item in node.items])
        if isinstance(node, Mapping):
            return self._filled_mapping(node, path)
        name = node.text.removeprefix("$")
        if name == node.text or not node.is_bare or not _NAME.fullmatch(name):
            return node
        if name not in self.variables:
            remedy = suggest(name, self.variables)
            self.problems.add(
                node.line, f"unknown variable {quoted(name)}. {remedy} For the text, use quotes."
            )
            return node
        self.variables[name].places.append(list(path[:2]))
        default = self._defaults.get(name, Text(node.line, "", is_bare=True))
        value = from_plain(self._values[name], node.line) if name in self._values else default
        return replace(value, variable=name)

    def _filled_mapping(self, node: Mapping, path: tuple[str, ...]) -> Node:
        entries: dict[str, Entry] = {}
        for entry in (self._filled_entry(entry, path) for entry in node.entries.values()):
            if (first := entries.setdefault(entry.key.text, entry)) is not entry:
                cause = (
                    f"${first.key.variable or entry.key.variable} makes {quoted(entry.key.text)} a key twice"
                )
                self.problems.add(entry.key.line, f"{cause}. Give it another value.")
        missing = [each.value for each in entries.values() if each.value.variable and is_empty(each.value)]
        # These make sense only as a whole.
        is_whole_or_nothing = path[-1] in ("microcode", "kernel") and path[0] != "workloads" and len(path) > 2
        return missing[0] if missing and is_whole_or_nothing else Mapping(node.line, entries)

    def _filled_entry(self, entry: Entry, path: tuple[str, ...]) -> Entry:
        key = self.filled(entry.key, path)
        if not isinstance(key, Text) or (key.variable and not key.text):
            self.problems.add(
                entry.key.line, f"{entry.key.text} is a key, so it needs one text as its default."
            )
            key = entry.key
        return Entry(key, self.filled(entry.value, (*path, key.text)))
