"""A workload's options: how its role declares them, and the typing of the values that people give."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from bootmatrix.targets.windows.workloads import fault_as_folder
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Node, Sequence, Text, descend, is_empty, to_plain

NAME_KEY = "name"
"""This key stands among a workload's options in an experiment, and sets the name that is recorded."""


def _as_dictionary(node: Node, what: str, problems: Problems) -> Any:
    entries = values.as_entries(node, what, problems)
    return {key: to_plain(entry.value) for key, entry in entries.items() if not is_empty(entry.value)}


_READERS: dict[str, Callable[[Node, str, Problems], Any]] = {
    "str": values.as_text,
    "path": values.as_text,
    "int": values.as_integer,
    "float": values.as_number,
    "bool": values.as_boolean,
    "dict": _as_dictionary,
}


@dataclass(frozen=True)
class Option:
    name: str
    type: str = "str"
    """This is the type of the value or, for a list, of each item."""
    is_list: bool = False
    choices: tuple[Any, ...] = ()
    default: Any = None
    required: bool = False
    minimum: float | None = None
    names_metrics: bool = False
    """Each item gives a metric, so there must be one, and no two may be the same."""
    is_pattern: bool = False
    """The value is a regular expression that reads a metric."""
    is_windows_folder: bool = False
    description: str = ""

    def read(self, node: Node, problems: Problems) -> Any:
        """Returns the typed value, or None if there is none."""
        if is_empty(node):
            return None
        if not self.is_list:
            return self._read_one(node, problems)
        nodes = values.as_items(_as_list(node), self._what, problems)
        items = [item for item in (self._read_one(each, problems) for each in nodes) if item is not None]
        if self.names_metrics and (not nodes or len(set(map(str, items))) < len(items)):
            problems.add(node.line, f"{self._what} needs at least one item, and each only once.")
        return items

    @property
    def _what(self) -> str:
        return f"option {quoted(self.name)}"

    def _read_one(self, node: Node, problems: Problems) -> Any:
        value = _READERS[self.type](node, self._what, problems)
        if value is None:
            return None
        if self.choices and value not in self.choices:
            remedy = suggest(str(value), map(str, self.choices))
            problems.add(node.line, f"{self._what} cannot be {quoted(str(value))}. {remedy}")
        elif self.minimum is not None and value < self.minimum:
            problems.add(node.line, f"{self._what} must be at least {self.minimum:.15g}, not {value}.")
        elif fault := self._fault_in_use(str(value)):
            problems.add(node.line, f"{self._what} {fault}")
        return value

    def _fault_in_use(self, text: str) -> str | None:
        if self.is_pattern:
            return _fault_as_pattern(text)
        return fault_as_folder(text) if self.is_windows_folder else None


def _fault_as_pattern(text: str) -> str | None:
    try:
        groups = re.compile(text).groups
    except (re.error, OverflowError) as error:
        return f"is not a regular expression: {error}. Correct it."
    if groups != 1:
        return (
            f"has {groups} groups. Put one around the number, as in 'score (\\S+)', and write others (?:so)."
        )
    return None


def _as_list(node: Node) -> Node:
    if isinstance(node, Sequence):
        # An item spelt `null` is that word: stress-ng has a stressor of the name.
        return Sequence(node.line, [_as_word(item) for item in node.items])
    if not isinstance(node, Text):
        return node
    # As in Ansible, `a,b` is a list of two.
    parts = [part.strip() for part in node.text.split(",")]
    return Sequence(node.line, [Text(node.line, part) for part in parts if part])


def _as_word(item: Node) -> Node:
    return Text(item.line, item.text) if isinstance(item, Text) and item.text.isalpha() else item


def read_declarations(argument_specs: Node, problems: Problems) -> dict[str, Option]:
    """Returns the options in a role's `meta/argument_specs.yml`."""
    node = argument_specs
    for key in ("argument_specs", "main", "options"):
        values.as_entries(node, f"what holds '{key}'", problems)
        node = descend(node, key)
    options = {}
    for name, entry in values.as_entries(node, "'options'", problems).items():
        if name == NAME_KEY:
            problems.add(
                entry.key.line, f"experiments use '{NAME_KEY}' to rename a workload. Rename the option."
            )
        options[name] = _read_declaration(name, entry.value, problems)
    return options


def _read_declaration(name: str, node: Node, problems: Problems) -> Option:
    values.as_entries(node, f"option {quoted(name)}", problems)
    kind = values.as_choice(descend(node, "type"), "'type'", [*_READERS, "list"], problems)
    is_list = kind == "list"
    if is_list:
        kind = values.as_choice(descend(node, "elements"), "'elements'", _READERS, problems)
    one = Option(name, kind or "str")
    choices = values.as_items(descend(node, "choices"), "'choices'", problems)
    option = replace(
        one,
        is_list=is_list,
        choices=tuple(one.read(choice, problems) for choice in choices),
        required=bool(values.as_boolean(descend(node, "required"), "'required'", problems)),
        description=read_prose(descend(node, "description")),
    )
    return replace(option, default=option.read(descend(node, "default"), problems))


def read_prose(node: Node) -> str:
    """Returns a description on one line. Ansible also takes a list of paragraphs."""
    parts = node.items if isinstance(node, Sequence) else [node]
    return " ".join(word for part in parts if isinstance(part, Text) for word in part.text.split())


def read_values(
    node: Node, options: dict[str, Option], what: str, problems: Problems, other_keys: Iterable[str] = ()
) -> dict[str, Any]:
    """Returns typed values for some of these options, in the order of their declaration."""
    given = values.as_fields(node, what, [*options, *other_keys], problems)
    typed = {name: option.read(given[name], problems) for name, option in options.items() if name in given}
    return {name: value for name, value in typed.items() if value is not None}
