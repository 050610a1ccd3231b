"""The kernel's command line as an axis: what can reach the kernel intact, and the proof that it obeyed."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, Self

from bootmatrix.axes.interface import Axis, Trial
from bootmatrix.mitigations.linux.cmdline import parameter_name, split_arguments
from bootmatrix.mitigations.linux.parameters import lint_arguments, setting
from bootmatrix.mitigations.linux.proof import verify
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Node, Text, descend

LONGEST_CMDLINE = 1024
"""This is half of what an x86 kernel takes. The rest is for the host's own arguments."""

_WORD = re.compile(r'(?:"[^"]*"?|[^ "])+')
_BREAKS_TO_SPACES = str.maketrans("\t\n\r", "   ")


class CmdlineAxis(Axis):
    cmdline: str = ""

    @property
    def arguments(self) -> list[str]:
        return split_arguments(self.cmdline)

    @classmethod
    def read(cls, node: Node, problems: Problems) -> Self:
        return cls(cmdline=read_cmdline(descend(node, "cmdline"), problems))

    def contradiction(self, preset: str | None, arguments: list[str]) -> str:
        return rival_of_preset(preset, [each for each in arguments if setting(each)[0] == "mitigations"])

    def things_set(self) -> list[str]:
        return [f"the parameter {quoted(parameter_name(argument))}" for argument in self.arguments]

    @classmethod
    def combine(cls, parts: Sequence[Self]) -> Self:
        return cls(cmdline=" ".join(part.cmdline for part in parts if part.cmdline))

    def as_given(self) -> dict[str, Any]:
        return {"cmdline": self.cmdline}

    def ask(self, trial: Trial) -> None:
        trial.request.cmdline = self.cmdline
        trial.boot.arguments[:0] = self.arguments

    def prove(self, trial: Trial, state: ObservedState) -> list[str]:
        proof = verify([*trial.boot.arguments, *trial.implied], trial.request.expect, state, trial.visit.home)
        trial.arrival.notes += proof.notes
        return proof.problems


def rival_of_preset(preset: str | None, rivals: list[str]) -> str:
    """A single switch may amend a preset. One of `rivals`, which set all mitigations, would replace it."""
    if preset in (None, "default") or not rivals:
        return ""
    return f"`preset: {preset}` and `{rivals[0]}` both set all mitigations. Keep one of them."


def read_cmdline(node: Node, problems: Problems) -> str:
    """Returns the arguments with their quotes as written, one space apart."""
    words = [
        (part, word)
        for part in _parts(node, problems)
        for word in _WORD.findall(part.text.translate(_BREAKS_TO_SPACES))
    ]
    cmdline = " ".join(word for _, word in words)
    if len(cmdline) > LONGEST_CMDLINE:
        problems.add(node.line, f"'cmdline' has {too_long(cmdline)}")
        return ""
    right: list[str] = []
    for part, word in words:
        fault = _fault(word)
        messages = (
            [f"the argument {quoted(word)} {fault}"] if fault else lint_arguments(split_arguments(word))
        )
        for message in messages:
            problems.add(part.line_of(word), message)
        if not messages:
            right += split_arguments(word)
    # Arguments that are right alone can still contradict each other.
    for message in lint_arguments(right):
        problems.add(node.line, message)
    return cmdline


def too_long(cmdline: str) -> str:
    return f"{len(cmdline)} characters, and a boot entry has room for {LONGEST_CMDLINE}. Shorten it."


def _parts(node: Node, problems: Problems) -> list[Text]:
    parts: list[Text] = []
    for item in values.as_items(node, "'cmdline'", problems):
        if not isinstance(item, Text):
            problems.add(item.line, "an item of 'cmdline' must be text, such as mitigations=off.")
        elif item.follows_comma and parts:
            whole = quoted(f"{parts[-1].text},{item.text}")
            problems.add(
                item.line,
                f"inside [], a comma splits {whole} in two. "
                "Put it in quotes or, for two arguments, put a space after the comma.",
            )
        else:
            parts.append(item)
    return parts


def _fault(word: str) -> str | None:
    if odd := next((character for character in word if not " " <= character <= "~"), None):
        label = f"U+{ord(odd):04X} {unicodedata.name(odd, 'a control character').lower()}"
        return f"holds {label}. A boot entry takes only printable ASCII: type it again."
    if "\\" in word:
        return "holds a backslash, which boot loaders change. Remove it; a line break needs none."
    if "'" in word:
        return "holds a single quote, which boot loaders change. The kernel groups with double quotes."
    if word.count('"') % 2:
        return "opens a double quote and does not close it. Close it."
    return _fault_in_meaning(word.replace('"', ""))


def _fault_in_meaning(argument: str) -> str | None:
    name = parameter_name(argument)
    if argument == "--":
        return "would hand all later arguments to init instead of the kernel. Remove it."
    if argument.startswith("="):
        return "has no name. Remove the spaces around the equals sign."
    if argument in ("None", "none"):
        return "is no kernel parameter. For no arguments, leave 'cmdline' empty."
    if name.startswith("bootmatrix."):
        return "is reserved: bootmatrix marks its own boots with it. Remove it."
    if name in ("BOOT_IMAGE", "initrd"):
        return "is set by the boot loader. Remove it."
    return None
