"""Reads `configs` and `axes`. Every combination of one config from each axis is a config."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.axes.cmdline import LONGEST_CMDLINE, too_long
from bootmatrix.axes.config import KEYS, PRESETS, Config
from bootmatrix.axes.runtime import check_path
from bootmatrix.experiment.model import MOST_CONFIGS
from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES
from bootmatrix.mitigations.linux.parameters import lint_arguments
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import is_printable, quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Entry, Mapping, Node, Text, descend, from_plain, is_empty

_ALSO_NAMES = [key for key in KEYS if key not in ("cmdline", "expect", "only")]
"""These keys are natural names of a config too."""


@dataclass(frozen=True)
class WrittenConfig:
    line: int
    config: Config


def read_configs(node: Node, what: str, problems: Problems) -> dict[str, WrittenConfig]:
    entries = values.as_entries(node, what, problems)
    return {name: WrittenConfig(entry.key.line, _read(entry, problems)) for name, entry in entries.items()}


def config_from_values(given: object, source: Path) -> Config:
    """Reads a config that a playbook gives. Relative paths start beside `source`."""
    problems = Problems(source)
    config = _read(Entry(Text(0, "config"), from_plain(_with_words(given))), problems)
    problems.raise_if_any()
    return config


def _with_words(value: object) -> object:
    """Ansible has made a boolean of an unquoted `on` or `off`."""
    if isinstance(value, dict):
        return {key: _with_words(each) for key, each in value.items()}
    return ("on" if value else "off") if isinstance(value, bool) else value


def _read(entry: Entry, problems: Problems) -> Config:
    name, node = entry.key.text, entry.value
    what = f"config {quoted(name)}"
    check_name(name, "a config", entry.key.line, problems)
    if name in KEYS and not (isinstance(node, Mapping) or (name in _ALSO_NAMES and is_empty(node))):
        problems.add(
            entry.key.line, f"{quoted(name)} belongs to a config. Indent it under the config's name."
        )
    elif isinstance(node, Text) and not is_empty(node):
        kind, key = ("preset", "preset") if node.text in PRESETS else ("command line", "cmdline")
        problems.add(node.line, f"{what} must be a mapping. For a {kind}, write `{key}:` before it.")
    else:
        values.as_fields(node, what, KEYS, problems)
    only = read_pattern(descend(node, "only"), "'only'", problems)
    config = Config.read(node, problems)
    config.expect, config.only = _read_expect(descend(node, "expect"), problems), [only] if only else []
    if fault := config.fault():
        problems.add(entry.key.line, f"in {what}: {fault}")
    return config


def _read_expect(node: Node, problems: Problems) -> dict[str, str]:
    expect = {}
    for name, entry in values.as_entries(node, "'expect'", problems).items():
        if name.startswith("/"):
            check_path(name, ("/sys/", "/proc/"), entry.key.line, problems)
        elif name not in KNOWN_VULNERABILITIES:
            remedy = values.punctuation_remedy(entry, KNOWN_VULNERABILITIES) or suggest(
                name, sorted(KNOWN_VULNERABILITIES)
            )
            problems.add(entry.key.line, f"unknown vulnerability {quoted(name)} in 'expect'. {remedy}")
        what = f"the status expected of {quoted(name)}"
        if text := " ".join((values.as_text(entry.value, what, problems) or "").split()):
            expect[name] = text
    return expect


_Axis = dict[str, WrittenConfig]


def read_combinations(node: Node, problems: Problems) -> dict[str, Config]:
    axes = _read_axes(node, problems)
    if not axes:
        return {}
    count = math.prod(map(len, axes.values()))
    if count > MOST_CONFIGS:
        problems.add(node.line, f"the axes give more than {MOST_CONFIGS} configs. Use fewer.")
        return {}
    is_sound = _check_independence(axes, problems)
    configs: dict[str, Config] = {}
    for combination in itertools.product(*(axis.items() for axis in axes.values())):
        name = "+".join(name for name, _ in combination)
        if name in configs:
            problems.add(node.line, f"two combinations are named {quoted(name)}. Use names without a '+'.")
        parts = [written.config for _, written in combination]
        configs[name] = Config.combine(parts)
        # One example is enough: the same fault is in many combinations.
        if is_sound and (fault := _fault_of_whole(configs[name], parts)):
            problems.add(combination[-1][1].line, f"in the combination {quoted(name)}: {fault}")
            is_sound = False
    return configs


def _read_axes(node: Node, problems: Problems) -> dict[str, _Axis]:
    axes = {}
    for name, entry in values.as_entries(node, "'axes'", problems).items():
        what = f"axis {quoted(name)}"
        if axis := read_configs(entry.value, what, problems):
            axes[name] = axis
        elif isinstance(entry.value, Mapping) or is_empty(entry.value):
            problems.add(entry.key.line, f"{what} has no configs. Add some, or remove the axis.")
    return axes


def _check_independence(axes: dict[str, _Axis], problems: Problems) -> bool:
    """Says whether each thing is set by one axis only."""
    is_independent = True
    owners: dict[str, tuple[str, int]] = {}
    for name, axis in axes.items():
        for written in axis.values():
            for setting in written.config.things_set():
                owner, line = owners.setdefault(setting, (name, written.line))
                if owner != name:
                    is_independent = False
                    problems.add(
                        written.line,
                        f"the axes {quoted(owner)} (line {line}) and {quoted(name)} both set {setting}. "
                        "Set it on one axis only.",
                    )
    return is_independent


def _fault_of_whole(whole: Config, parts: Sequence[Config]) -> str | None:
    if len(whole.cmdline) > LONGEST_CMDLINE:
        return f"the command line has {too_long(whole.cmdline)}"
    if any(lint_arguments(part.arguments) or part.fault() for part in parts):
        return None
    return next(iter(lint_arguments(whole.arguments)), whole.fault())


_LONGEST_FOLDER_NAME_BYTES = 200


def check_name(name: str, what: str, line: int, problems: Problems) -> None:
    if not name.strip():
        problems.add(line, f"the name of {what} is empty. Give it one.")
    elif not is_printable(name):
        problems.add(line, f"the name {quoted(name)} of {what} holds an invisible character. Delete it.")


def read_experiment_name(node: Node, file_stem: str, problems: Problems) -> str:
    given = values.as_text(node, "'name'", problems)
    name = given or file_stem
    if fault := _fault_as_folder(name):
        remedy = "Choose another." if given else "It comes from the file's name: set `name:`."
        problems.add(node.line, f"the name {quoted(name)} names the results folder, so it {fault}. {remedy}")
    return name


def _fault_as_folder(name: str) -> str | None:
    if not is_printable(name):
        return "cannot hold an invisible character"
    if "/" in name or "\\" in name:
        return "cannot hold a slash or backslash"
    if name.startswith(".") or name != name.strip():
        return "cannot start with a dot, or start or end with a space"
    if len(name.encode()) > _LONGEST_FOLDER_NAME_BYTES:
        return f"cannot be longer than {_LONGEST_FOLDER_NAME_BYTES} bytes"
    return None


def read_pattern(node: Node, what: str, problems: Problems) -> str:
    """Returns an inventory pattern, or "". As in a play's `hosts`, a list's items are joined by commas."""
    parts = (values.as_text(item, what, problems) or "" for item in values.as_items(node, what, problems))
    pattern = ",".join(part.strip() for part in parts if part.strip())
    if not is_printable(pattern):
        problems.add(node.line, f"{what} holds a line break or invisible character: {quoted(pattern)}.")
    return pattern
