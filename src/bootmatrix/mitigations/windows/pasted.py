"""Reading pasted output of Get-SpeculationControlSettings.

Consoles wrap in the middle of a word, so labels are looked for with all white space taken out.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from bootmatrix.mitigations.windows import labels
from bootmatrix.mitigations.windows.facts import SpeculationFacts, Verdict
from bootmatrix.util.errors import InputError
from bootmatrix.util.paste import unquoted, visible
from bootmatrix.util.quoting import printable, quoted

# Besides white space: the marks of Markdown and of ConvertTo-Json.
_NOISE = re.compile(r"[\s\"'`*#]")
_VERDICT_PREFIX = re.compile(r"system_speculation_control_(branch_confusion|gds|srso|rfds)_")
_VERDICTS = {
    "mitigation_unsupported": Verdict.UNSUPPORTED,
    "mitigation_disabled": Verdict.DISABLED,
    "hardware_immune": Verdict.IMMUNE,
    "mitigated_and_locked": Verdict.LOCKED,
    "mitigated": Verdict.MITIGATED,
    "unknown_value": Verdict.UNKNOWN,
}


@dataclass(frozen=True)
class _Label:
    text: str
    fact: str
    meanings: Mapping[str, bool | Verdict]


def _squeezed(text: str) -> str:
    return _NOISE.sub("", text).lower()


_KINDS: list[tuple[dict[str, tuple[str, ...]], Mapping[str, bool | Verdict]]] = [
    (labels.FLAGS, {"true": True, "false": False}),
    (labels.OPPOSITE_FLAGS, {"true": False, "false": True}),
    (labels.VERDICTS, _VERDICTS),
]
_LABELS = {
    _squeezed(text): _Label(text, fact, meanings)
    for table, meanings in _KINDS
    for fact, texts in table.items()
    for text in texts
}
_LABEL = re.compile(f"({'|'.join(map(re.escape, _LABELS))})(?::\\|?|[=|\uff1a])")


def read_facts(text: str, source: str) -> SpeculationFacts | None:
    """None if the text has none. `source` is for error messages."""
    values: dict[str, Any] = {}
    lines: dict[str, int] = {}
    for line, label, value in _statements(text, source):
        first = lines.setdefault(label.fact, line)
        if values.setdefault(label.fact, value) != value:
            problem = f"{source}:{line}: {quoted(label.text)} contradicts line {first}."
            raise InputError(printable(f"{problem} Give the state of one boot of one host."))
    return SpeculationFacts(**values) if values else None


def _statements(text: str, source: str) -> Iterator[tuple[int, _Label, bool | Verdict]]:
    lines = [_squeezed(line) for line in unquoted(visible(text)).split("\n")]
    ends = list(accumulate(map(len, lines)))
    whole = "".join(lines)
    for match in _LABEL.finditer(whole):
        label, index = _LABELS[match[1]], bisect_right(ends, match.end() - 1)
        start = (_VERDICT_PREFIX.match(whole, match.end()) or match).end()
        if word := next((word for word in label.meanings if whole.startswith(word, start)), None):
            yield index + 1, label, label.meanings[word]
        elif not _is_null(whole, match.end(), ends[index]):
            raise InputError(
                printable(
                    f"{source}:{index + 1}: the value of {quoted(label.text)} is not one that "
                    "Get-SpeculationControlSettings prints. Paste its output whole and unchanged."
                )
            )


def _is_null(whole: str, start: int, line_end: int) -> bool:
    """PowerShell prints nothing for $null, which is SSBDHardwareVulnerable on an old Windows."""
    return (
        start == line_end or whole.startswith(("null", ";", "|"), start) or bool(_LABEL.match(whole, start))
    )
