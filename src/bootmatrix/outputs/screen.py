"""Lines for a terminal of a given width. Text is wrapped and never cut, and cannot send control codes.

A rich Table lays out some thousand rows a second, and a large lab's comparison has tens of thousands.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import repeat

from rich.cells import cell_len, chop_cells
from rich.style import Style

from bootmatrix.util.quoting import printable

_NARROWEST = 20
_NARROWEST_LABEL = 14


@dataclass(frozen=True)
class Column:
    right: bool = False
    gap: int = 2
    """The number of spaces before the column."""


@dataclass(slots=True)
class Row:
    label: str
    cells: Sequence[str] = ()
    style: str = ""
    cell_styles: Sequence[str] = ()
    """A style for each cell, which replaces `style` there."""
    indent: int = 0
    note: str = ""
    heading: str = ""
    """The heading goes on a line of its own above the row."""


def width_and_colour() -> tuple[int, bool]:
    """Returns the width that suits stdout, and whether it takes colour."""
    if not sys.stdout.isatty():
        return 80, False
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return shutil.get_terminal_size().columns, colour


class Screen:
    def __init__(self, width: int, colour: bool) -> None:
        self.width = max(width, _NARROWEST)
        self.colour = colour
        self._lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self._lines)

    def blank(self) -> None:
        self._lines.append("")

    def rule(self) -> None:
        self._lines.append(self._painted("-" * min(self.width, 80), "dim"))

    def paragraph(self, text: str, style: str = "", indent: int = 0, bullet: str = "") -> None:
        lines = _paragraph_lines(text, " " * indent + bullet, self.width)
        self._lines += (self._painted(line, style) for line in lines) if self.colour else lines

    def verbatim(self, text: str) -> None:
        """Adds one line however long, for text that is there to be copied."""
        self._lines.append(_harmless(text))

    def table(self, columns: Sequence[Column], rows: Sequence[Row]) -> None:
        """Empty columns are left out. A label that leaves its cells no room gets a line to itself."""
        full = [row for row in rows if row.cells]
        labels, label_sizes = _measured([" " * row.indent + row.label for row in full])
        cells = [_measured(texts) for texts in zip(*(row.cells for row in full), strict=True)]
        widths = [max(sizes) for _, sizes in cells]
        if max(label_sizes) + _taken(columns, widths) > self.width:
            columns = [replace(column, gap=1) for column in columns]
        room = min(self.width - _taken(columns, widths), max(label_sizes))
        padded = (
            _padded(self._painted_column(texts, full, at), sizes, widths[at], columns[at])
            for at, (texts, sizes) in enumerate(cells)
            if widths[at]
        )
        lines = zip(labels, label_sizes, map("".join, zip(*padded, strict=True)), strict=True)
        for row in rows:
            if row.heading:
                self.paragraph(row.heading)
            label, size, line = next(lines) if row.cells else ("", 0, "")
            if line and size <= room:
                self._lines.append(f"{self._painted(label, row.style)}{' ' * (room - size)}{line}".rstrip())
            else:
                self.paragraph(row.label, row.style, row.indent)
                if room < 0:
                    self.paragraph(" ".join(filter(None, row.cells)), row.style, row.indent + 2)
                elif line:
                    self._lines.append((" " * room + line).rstrip())
            if row.note:
                self.paragraph(row.note, "dim", row.indent + 4)

    def columns_that_fit(self, widths: Sequence[int]) -> Iterator[slice]:
        """Yields runs of columns that fit, for a table that is too wide to show at once."""
        start = 0
        for end in range(1, len(widths) + 1):
            if end == len(widths) or sum(widths[start : end + 1]) > self.width - 2 * _NARROWEST_LABEL:
                yield slice(start, end)
                start = end

    def _painted_column(self, texts: Sequence[str], rows: Sequence[Row], at: int) -> Sequence[str]:
        if not self.colour:
            return texts
        styles = (row.cell_styles[at] if row.cell_styles else row.style for row in rows)
        return list(map(self._painted, texts, styles))

    def _painted(self, text: str, style: str) -> str:
        return Style.parse(style).render(text) if self.colour and style else text


def _taken(columns: Sequence[Column], widths: Sequence[int]) -> int:
    return sum(column.gap + width for column, width in zip(columns, widths, strict=True) if width)


def _padded(texts: Sequence[str], sizes: Sequence[int], width: int, column: Column) -> Iterable[str]:
    gap = " " * column.gap
    if sum(sizes) == len(whole := "".join(texts)) and whole.isascii():
        if column.right:
            return map(str.rjust, texts, repeat(column.gap + width))
        return map(gap.__add__, map(str.ljust, texts, repeat(width)))
    if column.right:
        return [f"{gap}{' ' * (width - size)}{text}" for text, size in zip(texts, sizes, strict=True)]
    return [f"{gap}{text}{' ' * (width - size)}" for text, size in zip(texts, sizes, strict=True)]


def _harmless(text: str) -> str:
    return text if text.isprintable() else printable(text)


def _measured(texts: Sequence[str]) -> tuple[Sequence[str], list[int]]:
    whole = "".join(texts)
    if whole.isascii() and whole.isprintable():
        return texts, list(map(len, texts))
    texts = list(map(_harmless, texts))
    return texts, list(map(cell_len, texts))


@lru_cache(maxsize=4096)
def _paragraph_lines(text: str, lead: str, width: int) -> tuple[str, ...]:
    """The lines are cached because a large comparison repeats the same notes under thousands of rows."""
    lines = _wrapped(_harmless(text), width - len(lead))
    return tuple((" " * len(lead) if number else lead) + line.rstrip() for number, line in enumerate(lines))


def _wrapped(text: str, width: int) -> Iterator[str]:
    if (len(text) if text.isascii() else cell_len(text)) <= width:
        yield from [text] if text else []
        return
    line, taken = "", 0
    for whole in text.split(" "):
        for word in (whole,) if 2 * len(whole) <= width else chop_cells(whole, width):
            size = len(word) if word.isascii() else cell_len(word)
            if line and taken + 1 + size > width:
                yield line
                line = ""
            line, taken = (f"{line} {word}", taken + 1 + size) if line else (word, size)
    yield line
