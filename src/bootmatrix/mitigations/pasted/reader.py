"""Finds the vulnerabilities among pasted lines, in whatever language lscpu labelled them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES, decode_vulnerability, plain
from bootmatrix.mitigations.pasted.entries import Entry, read_entries
from bootmatrix.mitigations.pasted.windows import read_facts
from bootmatrix.mitigations.windows.statuses import status_lines
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable

_WINDOWS = re.compile(
    r"BTI(Hardware|WindowsSupport)Present|KVAShadow|Speculation control settings|SpeculationControlSettings"
    r"|Windows OS support for",
    re.IGNORECASE,
)
_KNOWN_NAME = re.compile(rf"(\D*?)(?<![a-z0-9])({'|'.join(KNOWN_VULNERABILITIES)})(?![a-z0-9])(\D*)")
_STATUS_WORDS = ("kvm", "mitigation", "vulnerable", "unknown")
_NEW_NAME = re.compile(r"(?!(status|state|result|verdict|summary|overall|note|before|after)$)[a-z][a-z0-9_]*")
_GUEST = re.compile(r"Hypervisor vendor|\bhypervisor\s+lahf_lm|Host state unknown|Dependent on hypervisor")
_HOW = (
    "Paste the output of 'grep -r . /sys/devices/system/cpu/vulnerabilities' or of 'lscpu', "
    "or on Windows all that 'Get-SpeculationControlSettings' prints."
)


def read_statuses(text: str, source: str) -> dict[str, str]:
    """Returns each status by its name in sysfs, in order of name. `source` is for error messages."""
    entries = list(_named(read_entries(text, source)))
    facts = read_facts(text, source)
    if facts and any(_is_status(entry.value) for _, entry in entries):
        problem = f"{source}: holds the state of both Linux and Windows."
        raise InputError(printable(f"{problem} Give the state of one boot of one host."))
    statuses = status_lines(facts) if facts else _linux_statuses(entries, source)
    if not statuses:
        raise InputError(printable(f"{source}: {_why_nothing(text)} {_HOW}"))
    return statuses


def is_from_guest(text: str) -> bool:
    return bool(_GUEST.search(text))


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
    in_lscpu = re.compile(f"{re.escape(before)}(.+){re.escape(after)}")

    def name_of(entry: Entry) -> str:
        return match[1] if (match := in_lscpu.fullmatch(_name(entry))) else _name(entry)

    def form_of(entry: Entry) -> tuple[object, ...]:
        is_lscpus = bool(in_lscpu.fullmatch(_name(entry)))
        case = () if is_lscpus else (entry.label.islower(), entry.label == entry.label.capitalize())
        is_listed = is_lscpus or entry.heading == "Vulnerabilities"
        return is_listed or _is_status(entry.value), entry.is_file, entry.heading, entry.indent, case

    # Any label can precede "Vulnerable". A new name counts only in one list with known ones, written alike.
    for (may_be_new, *_), alike in groupby(entries, form_of):
        named = [(name_of(entry), entry) for entry in alike]
        has_known = any(name in KNOWN_VULNERABILITIES for name, _ in named)
        for name, entry in named:
            is_new = may_be_new and has_known and _NEW_NAME.fullmatch(name)
            if name in KNOWN_VULNERABILITIES or entry.is_in_sysfs or is_new:
                yield name, entry


def _name(entry: Entry) -> str:
    """lscpu makes a label from a file's name with a capital letter and spaces."""
    return "_".join(entry.label.lower().split())


def _translation(entries: list[Entry]) -> tuple[str, str]:
    """Returns what lscpu put before and after each name: the word "Vulnerability" in the user's language."""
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
    if re.search(r"STATUS:\s+(NOT )?VULNERABLE", text):
        return "this is spectre-meltdown-checker's own verdict, not the kernel's files."
    if re.search(r"^\W*\d+\.\d+\]|Spectre V[12] : ", text, re.MULTILINE):
        return "the kernel log tells only a part of the state."
    if any(map(_is_status, text.split("\n"))):
        return "the statuses have no names, as when 'cat' prints several files."
    return "no mitigation state found."
