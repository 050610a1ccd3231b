"""Names and results made fit for a chart's labels."""

import re
import textwrap
from collections.abc import Sequence
from functools import lru_cache

from rich.cells import cell_len

from bootmatrix.analysis.model import Comparison, Estimate, Host
from bootmatrix.outputs import phrases, units

FONT_SIZE = 12
_EMS = dict.fromkeys("iljI.,:;'|! ", 0.3) | dict.fromkeys("tfr()[]-/", 0.38) | dict.fromkeys("mwMW@%", 1.02)
_BOLD = 1.1
# What XML forbids, what UTF-8 cannot hold, and what would reverse the figures that follow it.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class _Wrapper(textwrap.TextWrapper):
    """Breaks a name such as `smt+pti` between its parts."""

    wordsep_re = re.compile(r"(\s+|(?<=[-+,=_/@]))")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


@lru_cache(maxsize=8192)
def text_width(text: str, bold: bool = False) -> int:
    """Returns pixels that are enough in Arial and its likes. Only the reader's browser could measure them."""
    return round(sum(map(_ems, text)) * FONT_SIZE * (_BOLD if bold else 1)) + 1


def _ems(character: str) -> float:
    if character.isascii():
        return _EMS.get(character, 0.78 if character.isupper() or character == "&" else 0.59)
    return 1.3 if cell_len(character) > 1 else 1


@lru_cache(maxsize=8192)
def wrapped(text: str, width: int, most_lines: int) -> tuple[str, ...]:
    """Too long a text loses its middle: names that are alike tend to differ at one end."""
    text = " ".join(printable(text).split())
    lines = _Wrapper(width).wrap(text) or [""]
    if len(lines) <= most_lines:
        return tuple(lines)
    if most_lines == 1:
        return (f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}",)
    return (*lines[: most_lines - 1], f"…{text[1 - width :]}")


def fitted(text: str, pixels: float, most_lines: int, bold: bool = False) -> tuple[str, ...]:
    width = int(pixels / 6)
    while width > 4 and max(text_width(line, bold) for line in wrapped(text, width, most_lines)) > pixels:
        width -= 1 + width // 20
    return wrapped(text, width, most_lines)


def distinct_labels(names: Sequence[str], width: int, most_lines: int) -> list[tuple[str, ...]]:
    """Shortens the names, but not so far that two would look the same."""
    labels = [wrapped(name, width, most_lines) for name in names]
    while len(set(labels)) < len(set(names)) and width < max(map(len, names)):
        width += width // 2
        labels = [wrapped(name, width, most_lines) for name in names]
    return labels


def widest(labels: Sequence[Sequence[str]], bold: bool = False) -> int:
    return max(text_width(line, bold) for lines in labels for line in lines)


def short_host_label(host: Host) -> str:
    about = [host.generation] * (host.generation.replace(" ", "").lower() not in host.name.lower())
    about += ["guest"] * host.simulated
    return f"{host.name} ({', '.join(about)})" if about else host.name


def marked(estimate: Estimate) -> str:
    """Returns the change with its verdict in signs, so that nothing is told by colour alone."""
    template = {"equivalent": "≈ {}", "inconclusive": "{} ?"}.get(estimate.verdict, "{}")
    # Not an asterisk, which readers of statistics take for significance.
    marks = " †" * bool(estimate.warnings) + " ‡" * bool(phrases.lacks(estimate))
    return template.format(phrases.signed(estimate.ratio)) + marks


def tooltip(subject: str, estimate: Estimate) -> str:
    lines = [f"{subject}, {estimate.config}: {phrases.measured(estimate)}"]
    if interval := phrases.interval(estimate):
        lines.append(f"{phrases.interval_name([estimate])}: {interval}")
    if isinstance(estimate, Comparison):
        lines.append(
            " against ".join(units.quantities(estimate.value, estimate.baseline_value, estimate.unit))
        )
    lines += [f"Verdict: {estimate.verdict}", phrases.lacks(estimate), phrases.next_step(estimate)]
    return "\n".join(filter(None, [*lines, *estimate.warnings[:3]]))
