"""The configs of an experiment file, under `configs` or on an axis."""

from dataclasses import dataclass

from bootmatrix.axes.config import KEYS, PRESETS, Config
from bootmatrix.axes.runtime import check_path
from bootmatrix.experiment.file.names import check_name, read_pattern
from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Entry, Mapping, Node, Text, descend, is_empty

_ALSO_NAMES = [key for key in KEYS if key not in ("cmdline", "expect", "only")]
"""Keys that are natural names of a config too."""


@dataclass(frozen=True)
class WrittenConfig:
    line: int
    config: Config


def read_configs(node: Node, what: str, problems: Problems) -> dict[str, WrittenConfig]:
    entries = values.as_entries(node, what, problems)
    return {name: WrittenConfig(entry.key.line, _read(entry, problems)) for name, entry in entries.items()}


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
