"""What a night has to say, as plain text and as a chat message."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bootmatrix.outputs import phrases
from bootmatrix.util.quoting import printable

_MOST_LINES = 8
_LONGEST_LINE = 400
_SECTION_CHARACTERS = 900
"""Slack cuts a message in two at 4,000, which would leave half of it outside the code block."""

# Slack and Mattermost escape differently, and both act on <...> even in code. A look-alike is safe in both.
_ACTIVE = re.compile(r"[<>`@]|&(?=(?:amp|lt|gt);)")
_TO_FULL_WIDTH = 0xFEE0


@dataclass
class Summary:
    experiment: str
    tally: str = "no sweep"
    problems: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def as_text(self) -> str:
        lines = [f"{self.experiment}: {self._headline()}"]
        for title, items in self._sections():
            lines += [title, *(f"  {item}" for item in items)]
        return "\n".join(map(printable, lines))

    def as_chat(self) -> str:
        """Short, and with every name inside code, where no markup applies."""
        lines = []
        for title, items in self._sections():
            lines += [title, *(f"  {item}" for item in _first_few([_inert(item) for item in items]))]
        block = ["```", *lines, "```"] if lines else []
        return "\n".join([f"bootmatrix `{_inert(self.experiment) or '?'}`: {self._headline()}", *block])

    def _headline(self) -> str:
        parts = [phrases.count(len(self.problems), "problem")] if self.problems else []
        parts += [phrases.count(len(self.steps), "new step")] if self.steps else []
        return ", ".join([*parts, self.tally])

    def _sections(self) -> Iterator[tuple[str, list[str]]]:
        sections = {
            "Problems": [" ".join(problem.split()) for problem in self.problems],
            "New steps": self.steps,
            "Geometric means": self.results,
            "Records": self.notes,
        }
        return ((title, items) for title, items in sections.items() if items)


def _inert(text: str) -> str:
    text = _ACTIVE.sub(lambda mark: chr(ord(mark[0]) + _TO_FULL_WIDTH), printable(text))
    return text if len(text) <= _LONGEST_LINE else f"{text[: _LONGEST_LINE - 3]}..."


def _first_few(lines: Sequence[str]) -> list[str]:
    shown = list(lines[:_MOST_LINES])
    while sum(map(len, shown)) > _SECTION_CHARACTERS:
        shown.pop()
    left = len(lines) - len(shown)
    return [*shown, f"and {left:,} more, in the night's log"] if left else shown
