"""Finding the vulnerabilities among pasted lines, in whatever language lscpu labelled them."""

import re
from collections import Counter
from collections.abc import Iterator

from bootmatrix.errors import InputError
from bootmatrix.quoting import printable
from bootmatrix.state.decode import KNOWN_VULNERABILITIES, decode_vulnerability, plain
from bootmatrix.state.pasted.entries import Entry, read_entries
from bootmatrix.state.windows.pasted import read_facts
from bootmatrix.state.windows.statuses import status_lines

_WINDOWS = re.compile(
    r"BTI(Hardware|WindowsSupport)Present|KVAShadow|Speculation control settings|SpeculationControlSettings"
    r"|Windows OS support for",
    re.IGNORECASE,
)
_KNOWN_NAME = re.compile(rf"(.*?)(?<![a-z0-9])({'|'.join(KNOWN_VULNERABILITIES)})(?![a-z0-9])(.*)")
_STATUS_WORDS = ("kvm", "mitigation", "vulnerable", "unknown")
_HOW = (
    "Paste the output of 'grep -r . /sys/devices/system/cpu/vulnerabilities' or of 'lscpu', "
    "or on Windows all that 'Get-SpeculationControlSettings' prints."
)


def read_statuses(text: str, source: str) -> dict[str, str]:
    """Each status by its name in sysfs, in order of name. `source` is for error messages."""
    entries = list(_named(read_entries(text, source)))
    facts = read_facts(text, source)
    if facts and any(_is_status(entry.value) for _, entry in entries):
        problem = f"{source}: holds the state of both Linux and Windows."
        raise InputError(printable(f"{problem} Give the state of one boot of one host."))
    statuses = status_lines(facts) if facts else _linux_statuses(entries, source)
    if not statuses:
        raise InputError(printable(f"{source}: {_why_nothing(text)} {_HOW}"))
    return statuses


def _linux_statuses(entries: list[tuple[str, Entry]], source: str) -> dict[str, str]:
    found: dict[str, Entry] = {}
    for name, entry in entries:
        first = found.setdefault(name, entry)
        if plain(first.value) != plain(entry.value):
            lines = f", on lines {first.line} and {entry.line}" if entry.line else ""
            problem = f"{source}: {name} has two different statuses{lines}."
            raise InputError(printable(f"{problem} Give the state of one boot of one host."))
        if entry.is_file:
            found[name] = entry  # lscpu rewrites the text.
    return {name: " ".join(found[name].value.split()) for name in sorted(found)}


def _named(entries: list[Entry]) -> Iterator[tuple[str, Entry]]:
    entries = [entry for entry in entries if entry.value.strip() and _name(entry) not in _STATUS_WORDS]
    before, after = _translation(entries)
    headings = {entry.heading for entry in entries if entry.heading and _name(entry) in KNOWN_VULNERABILITIES}
    for entry in entries:
        name = _name(entry)
        if entry.is_file or name in KNOWN_VULNERABILITIES or entry.heading in headings:
            yield name, entry
        elif match := re.fullmatch(f"{re.escape(before)}(.+){re.escape(after)}", name):
            yield match[1], entry
        elif _is_status(entry.value) and re.fullmatch(r"[a-z][a-z0-9_]*", name):
            yield name, entry


def _name(entry: Entry) -> str:
    """lscpu makes a label from a file's name with a capital letter and spaces."""
    return "_".join(entry.label.lower().split())


def _translation(entries: list[Entry]) -> tuple[str, str]:
    """What lscpu put before and after each name: the word "Vulnerability" in the user's language."""
    matches = (_KNOWN_NAME.fullmatch(_name(entry)) for entry in entries if _is_status(entry.value))
    affixes = Counter((match[1], match[3]) for match in matches if match)
    # Where most names are bare, the odd longer one is a new file, such as spectre_v2_user.
    most_common = affixes.most_common(1)[0][0] if affixes else ("", "")
    return most_common if any(most_common) else ("vulnerability_", "")


def _is_status(text: str) -> bool:
    return decode_vulnerability("", text).affected is not None


def _why_nothing(text: str) -> str:
    if _WINDOWS.search(text):
        return "too little of the state of a Windows host, or not as lines of name and value."
    if not text.strip():
        return "empty."
    if any(map(_is_status, text.split("\n"))):
        return "the statuses have no names, as when 'cat' prints them."
    return "no mitigation state found."
