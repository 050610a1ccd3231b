"""Other people's text, made fit to show."""

import re
import textwrap
from collections.abc import Sequence

from bootmatrix.analysis.model import Comparison, Estimate, Host
from bootmatrix.outputs import phrases

# What XML forbids, what UTF-8 cannot hold, and what would reverse the figures that follow it.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def wrapped(text: str, width: int, most_lines: int) -> list[str]:
    """Too long a text loses its middle: names that are alike tend to differ at one end."""
    text = " ".join(printable(text).split())
    lines = textwrap.wrap(text, width) or [""]
    if len(lines) <= most_lines:
        return lines
    if most_lines == 1:
        return [f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}"]
    return [*lines[: most_lines - 1], f"…{text[1 - width :]}"]


def distinct_labels(names: Sequence[str], width: int, most_lines: int) -> list[list[str]]:
    """Shortened, unless two names would then look the same."""
    labels = [wrapped(name, width, most_lines) for name in names]
    while len(set(map(tuple, labels))) < len(set(names)) and width < max(map(len, names)):
        width += width // 2
        labels = [wrapped(name, width, most_lines) for name in names]
    return labels


def short_host_label(host: Host) -> str:
    about = [host.generation] * (host.generation.replace(" ", "").lower() not in host.name.lower())
    about += ["guest"] * host.simulated
    return f"{host.name} ({', '.join(about)})" if about else host.name


def marked(estimate: Estimate) -> str:
    """The change with its verdict in signs, so that nothing is told by colour alone."""
    template = {"equivalent": "≈ {}", "inconclusive": "{} ?"}.get(estimate.verdict, "{}")
    # Not an asterisk, which readers of statistics take for significance.
    return template.format(phrases.signed(estimate.ratio)) + " †" * bool(estimate.warnings)


def tooltip(subject: str, estimate: Estimate) -> str:
    lines = [f"{subject}, {estimate.config}: {phrases.change(estimate.ratio)}"]
    if interval := phrases.interval(estimate):
        lines.append(f"95% interval: {interval}")
    if isinstance(estimate, Comparison):
        value, baseline = (
            phrases.number(estimate.value),
            phrases.quantity(estimate.baseline_value, estimate.unit),
        )
        lines.append(f"{value} against {baseline}")
    lines += [f"Verdict: {estimate.verdict}", phrases.next_step(estimate), *estimate.warnings[:3]]
    return printable("\n".join(filter(None, lines)))
