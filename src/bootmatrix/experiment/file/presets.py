"""A config's `preset`. What it comes to on a host is the work of `tailoring`."""

from typing import get_args

from bootmatrix.experiment.model import Config, PresetName
from bootmatrix.mitigations.linux.known import setting
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Node

PRESETS: dict[str, PresetName] = {name: name for name in get_args(PresetName)}


def read_preset(node: Node, problems: Problems) -> PresetName | None:
    text = (values.as_text(node, "'preset'", problems) or "").strip()
    # A tool that writes YAML 1.1 saves an unquoted `off` as `false`.
    preset = PRESETS.get("off" if text.lower() == "false" else text.lower())
    if text and not preset:
        problems.add(node.line, f"there is no preset {quoted(text)}. {suggest(text, PRESETS)}")
    return preset


def contradiction(config: Config) -> str | None:
    """A single switch may amend a preset. One that sets all mitigations would replace it."""
    if config.preset in (None, "default"):
        return None
    rivals = [argument for argument in config.arguments if setting(argument)[0] == "mitigations"]
    if config.windows and config.windows.mitigations:
        rivals.append(f"mitigations: {config.windows.mitigations}")
    if config.windows and config.windows.override is not None:
        rivals.append("override")
    if not rivals:
        return None
    return f"`preset: {config.preset}` and `{rivals[0]}` both set all mitigations. Keep one of them."
