"""What a check can say about a boot."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """The boot is rejected."""

    text: str


@dataclass(frozen=True)
class Note:
    """The boot stands, but a reader of its numbers should know this."""

    text: str


Remark = Problem | Note


def no_effect(argument: str, reason: str) -> Note:
    return Note(f"{argument} has no effect here: {reason}.")
