"""The configs of an experiment file, under `configs` or on an axis."""

from dataclasses import dataclass

from bootmatrix.axes.cmdline import read_cmdline
from bootmatrix.axes.windows_settings.keys import read_windows
from bootmatrix.experiment.file import presets
from bootmatrix.experiment.file.firmware import read_bios, read_kernel, read_microcode
from bootmatrix.experiment.file.names import check_name, read_pattern
from bootmatrix.experiment.model import Config
from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES
from bootmatrix.mitigations.windows import switches
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Entry, Mapping, Node, Text, descend, is_empty

KEYS = ("preset", "cmdline", "microcode", "bios", "kernel", "windows", "expect", "only")
_ALSO_NAMES = ("preset", "microcode", "bios", "kernel", "windows")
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
        kind, key = ("preset", "preset") if node.text in presets.PRESETS else ("command line", "cmdline")
        problems.add(node.line, f"{what} must be a mapping. For a {kind}, write `{key}:` before it.")
    else:
        values.as_fields(node, what, KEYS, problems)
    only = read_pattern(descend(node, "only"), "'only'", problems)
    config = Config(
        preset=presets.read_preset(descend(node, "preset"), problems),
        cmdline=read_cmdline(descend(node, "cmdline"), problems),
        microcode=read_microcode(descend(node, "microcode"), problems),
        bios=read_bios(descend(node, "bios"), problems),
        kernel=read_kernel(descend(node, "kernel"), problems),
        windows=read_windows(descend(node, "windows"), problems),
        expect=_read_expect(descend(node, "expect"), problems),
        only=[only] if only else [],
    )
    if bool(config.cmdline or config.kernel or config.microcode) != bool(config.windows):
        config.not_for = ["linux" if config.windows else "windows"]
    if fault := contradiction(config):
        problems.add(entry.key.line, f"in {what}: {fault}")
    return config


def contradiction(config: Config) -> str | None:
    stops_loader = any("dis_ucode_ldr" in argument for argument in config.arguments)
    if stops_loader and config.microcode and not config.microcode.is_the_bios:
        return "dis_ucode_ldr stops the kernel from loading the microcode asked for. Remove one of them."
    return presets.contradiction(config) or (
        switches.contradiction(config.windows) if config.windows else None
    )


def _read_expect(node: Node, problems: Problems) -> dict[str, str]:
    expect = {}
    for name, entry in values.as_entries(node, "'expect'", problems).items():
        if name not in KNOWN_VULNERABILITIES:
            remedy = values.punctuation_remedy(entry, KNOWN_VULNERABILITIES) or suggest(
                name, sorted(KNOWN_VULNERABILITIES)
            )
            problems.add(entry.key.line, f"unknown vulnerability {quoted(name)} in 'expect'. {remedy}")
        what = f"the status expected of {quoted(name)}"
        if text := " ".join((values.as_text(entry.value, what, problems) or "").split()):
            expect[name] = text
    return expect
