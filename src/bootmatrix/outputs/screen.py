"""Lines for a terminal of a given width. Text is wrapped and never cut, and cannot send control codes.

A rich Table lays out some thousand rows a second, and a large lab's comparison has tens of thousands.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from rich.cells import cell_len, chop_cells
from rich.style import Style

from bootmatrix.problems import printable

_NARROWEST = 20
_NARROWEST_LABEL = 14


@dataclass(frozen=True)
class Column:
    right: bool = False
    gap: int = 2
    """The spaces before it."""


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    cells: Sequence[str] = ()
    style: str = ""
    cell_styles: Sequence[str] = ()
    """One for each cell, in place of `style`."""
    indent: int = 0
    note: str = ""


class Screen:
    def __init__(self, width: int, colour: bool) -> None:
        self.width = max(width, _NARROWEST)
        self._colour = colour
        self._lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self._lines)

    def blank(self) -> None:
        self._lines.append("")

    def rule(self) -> None:
        self._lines.append(self._painted("-" * min(self.width, 80), "dim"))

    def paragraph(self, text: str, style: str = "", indent: int = 0, bullet: str = "") -> None:
        lead = " " * indent + bullet
        for line in _wrapped(_measured(text)[0], self.width - len(lead)):
            self._lines.append(self._painted(lead + line, style))
            lead = " " * len(lead)

    def table(self, columns: Sequence[Column], rows: Sequence[Row]) -> None:
        """A label that leaves its cells no room gets a line to itself."""
        full = [row for row in rows if row.cells]
        widths = [max(_measured(row.cells[at])[1] for row in full) for at in range(len(columns))]
        longest = max(row.indent + _measured(row.label)[1] for row in full)
        if longest + _taken(columns, widths) > self.width:
            columns = [replace(column, gap=1) for column in columns]
        label_width = min(self.width - _taken(columns, widths), longest)
        for row in rows:
            label, size = _measured(row.label)
            lead = self._painted(" " * row.indent + label, row.style) + " " * (
                label_width - row.indent - size
            )
            if not row.cells or row.indent + size > label_width:
                self.paragraph(label, row.style, row.indent)
                lead = " " * label_width
            if label_width < 0:
                self.paragraph(" | ".join(filter(None, row.cells)), row.style, row.indent + 2)
            elif row.cells:
                self._lines.append((lead + "".join(self._cells(row, columns, widths))).rstrip())
            if row.note:
                self.paragraph(row.note, "dim", row.indent + 4)

    def columns_that_fit(self, widths: Sequence[int]) -> Iterator[slice]:
        """Runs of columns, for a table that is too wide to show at once."""
        start = 0
        for end in range(1, len(widths) + 1):
            if end == len(widths) or sum(widths[start : end + 1]) > self.width - 2 * _NARROWEST_LABEL:
                yield slice(start, end)
                start = end

    def _cells(self, row: Row, columns: Sequence[Column], widths: Sequence[int]) -> Iterator[str]:
        styles = row.cell_styles or [row.style] * len(columns)
        for cell, style, column, width in zip(row.cells, styles, columns, widths, strict=True):
            if width:
                text, size = _measured(cell)
                padding, text = " " * (width - size), self._painted(text, style)
                yield " " * column.gap + (padding + text if column.right else text + padding)

    def _painted(self, text: str, style: str) -> str:
        return Style.parse(style).render(text) if self._colour and style else text


def _taken(columns: Sequence[Column], widths: Sequence[int]) -> int:
    return sum(column.gap + width for column, width in zip(columns, widths, strict=True) if width)


@lru_cache(maxsize=1 << 14)
def _measured(text: str) -> tuple[str, int]:
    if not text.isprintable():
        text = printable(text)
    return text, len(text) if text.isascii() else cell_len(text)


def _wrapped(text: str, width: int) -> Iterator[str]:
    if cell_len(text) <= width:
        yield from [text] if text else []
        return
    line = ""
    for word in (piece for whole in text.split(" ") for piece in chop_cells(whole, width)):
        if line and cell_len(f"{line} {word}") > width:
            yield line
            line = ""
        line = f"{line} {word}" if line else word
    yield line
