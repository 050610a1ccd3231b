"""Finds the vulnerabilities in pasted text, however it was wrapped and in whatever language lscpu used."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES, decode_vulnerability, plain
from bootmatrix.mitigations.pasted.windows import read_facts
from bootmatrix.mitigations.windows.statuses import status_lines
from bootmatrix.util.errors import InputError
from bootmatrix.util.paste import unquoted, visible
from bootmatrix.util.quoting import printable

_BULLET = re.compile(r"^(\s*)[-*\u2022] ")
# Comments, root's prompt, code fences, the kernel log, and the rules that `more` draws.
_IGNORED = re.compile(r"\s*(#|\$ |```|\[\s*\d+\.\d+\]|:{4,}\s*$)")
# Without their time stamps, the kernel log's lines have only these tags, and look like statuses.
_LOG_SIGN = re.compile(r"^\W*Spectre V[12] : ", re.MULTILINE)
_LOG_TAG = re.compile(r"\s*(Spectre V[12] |MDS|MMIO Stale Data|RETBleed|SRBDS|L1TF|VMSCAPE):")
_CAT = re.compile(r"(?<!\S)cat\s+['\"]?(\S*/)?(\w+)['\"]?[\s`]*$")
_IN_SYSFS = re.compile(r"(^|\s|\./|cpu/)vulnerabilities/")
_STATUS = re.compile(r"\s*(Not affected|Mitigation|Vulnerable|KVM|Unknown|Processor vulnerable)\b")
_FILE_HEADING = re.compile(r"\s*(?:==> (\S+) <==|(\S*vulnerabilities/[\w-]+):?)\s*$")
_PATH_AND_VALUE = re.compile(r"\s*\S*?vulnerabilities/+([\w-]+)(?::\d+:|\s*(?::|=|->)|\s)\s*(.*)")
_LABEL_AND_VALUE = re.compile(r"\s*(?:\./)?([^\s:\uff1a][^:\uff1a]*)[:\uff1a](?:\d+:)?\s*(.*)")
_NAME_AND_VALUE = re.compile(r"\s*([a-z][a-z0-9_]*)(?:\s*=|\s+->|\s)\s*([A-Z].*)")
# Inside a status, labels are abbreviations, apart from its first word.
_OWN_LABEL = re.compile(r"\s*(?!Mitigation|Vulnerable|Unknown)([A-Z][a-z]+( [A-Z]?[a-z]+)*|(?i:status)):")
_TABLE_ROW = re.compile(r"\s*\|([^|]+)\|([^|]+)\|\s*$")
_LONGEST_LINE = 2000


@dataclass
class Entry:
    line: int
    """It is 0 in JSON."""
    label: str
    value: str
    is_file: bool = False
    """The label is given as the name of a file."""
    is_in_sysfs: bool = False
    """Its path shows that it is a vulnerability's."""
    heading: str = ""
    """This is the heading above the entry in lscpu's tree."""
    indent: int = 0


def read_entries(text: str, source: str) -> list[Entry]:
    text = visible(text)
    if '"lscpu"' in text and "{" in text:
        return _from_json(text, source)
    lines = [(number, _undecorated(line)) for number, line in numbered_lines(unquoted(text))]
    if _LOG_SIGN.search(text):
        lines = [(number, line) for number, line in lines if not _LOG_TAG.match(line)]
    return _from_lines(list(_with_cat_as_heading(lines)))


def _with_cat_as_heading(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A `cat` of one file names the status that follows it, but not an error message."""
    lines = [(number, line) for number, line in lines if line.strip() and not line.startswith("```")]
    for (number, line), (_, following) in pairwise([*lines, (0, "")]):
        cat = _CAT.search(line[:_LONGEST_LINE]) if _STATUS.match(following) else None
        if cat and _IN_SYSFS.search(cat[1] or ""):
            line = f"==> vulnerabilities/{cat[2]} <=="
        elif cat and cat[2] in KNOWN_VULNERABILITIES:
            line = f"==> {cat[2]} <=="
        yield number, line


def _undecorated(line: str) -> str:
    """Returns the line without what a mail program or Markdown put around it."""
    line = _BULLET.sub(r"\1", line.expandtabs())
    if row := _TABLE_ROW.match(line):
        return f"{row[1].strip(' *`:')}: {row[2].strip(' `').replace('**', '')}"
    return line


def _from_lines(lines: list[tuple[int, str]]) -> list[Entry]:
    entries: list[Entry] = []
    current = None
    heading, heading_indent = "", 0
    for number, line in lines:
        indent = len(line) - len(line.lstrip())
        if len(line) > _LONGEST_LINE or _IGNORED.match(line):
            continue
        if current and _is_rest_of(current, line, indent - current.indent):
            current.value = rejoin(current.value, line) + " " * line.endswith(" ")
        elif current := _entry(number, line):
            current.indent = indent
            if not current.value and not current.is_file:
                heading, heading_indent = current.label, indent
            current.heading = heading if indent > heading_indent else ""
            entries.append(current)
    return entries


def _is_rest_of(entry: Entry, line: str, deeper_by: int) -> bool:
    if _FILE_HEADING.match(line) or _PATH_AND_VALUE.match(line) or len(entry.value) > _LONGEST_LINE:
        return False
    if not entry.value:
        return entry.is_file or continues("", line)
    return deeper_by > len(entry.label) or (not _OWN_LABEL.match(line) and continues(entry.value, line))


def _entry(number: int, line: str) -> Entry | None:
    if heading := _FILE_HEADING.match(line):
        folder, _, name = (heading[1] or heading[2]).rpartition("/")
        is_file = folder in ("", ".") or folder.endswith("vulnerabilities")
        return Entry(number, name, "", is_file, is_in_sysfs=bool(_IN_SYSFS.search(line)))
    if match := _PATH_AND_VALUE.match(line):
        return Entry(number, match[1], match[2], is_file=True, is_in_sysfs=bool(_IN_SYSFS.search(line)))
    if match := _NAME_AND_VALUE.match(line) or _LABEL_AND_VALUE.match(line):
        as_grep_prints = re.match(r"\s*(\./)?[a-z][a-z0-9_]*:[A-Z]", line) is not None
        return Entry(number, match[1].strip(), match[2], is_file=as_grep_prints)
    return None


def _from_json(text: str, source: str) -> list[Entry]:
    start = text.index("{")
    try:
        document, _ = json.JSONDecoder().raw_decode(text, start)
        return list(_json_entries(document.get("lscpu"), ""))
    except json.JSONDecodeError as error:
        problem = f"{source}:{error.lineno}: not valid JSON ({error.msg})"
    except (RecursionError, ValueError):
        problem = f"{source}: not the JSON of lscpu"
    raise InputError(f"{problem}. Paste the whole output of 'lscpu --json'.")


def _json_entries(items: object, heading: str) -> Iterator[Entry]:
    for item in items if isinstance(items, list) else ():
        if isinstance(item, dict):
            label, value = item.get("field"), item.get("data")
            if isinstance(label, str) and isinstance(value, str):
                yield Entry(0, label.strip(" :\uff1a"), value, heading=heading)
            yield from _json_entries(item.get("children"), heading or str(label).strip(" :\uff1a"))


# The Phoronix Test Suite's `security` text joins all statuses with ` + `.
_ITEM = r"[a-z][a-z0-9_]*:\s+(?:Not|Mitigation|Vulnerable|KVM|Unknown|Processor)\b"
# Older releases leave a ` + ` inside a status as it is.
_JOINT = re.compile(rf"(?<!\S)\+\s+(?={_ITEM})")
_BEFORE_FIRST = re.compile(rf"""^(?:[^\0]*?[\s"'>])??(?={_ITEM})""")
_AFTER_LAST = re.compile(r"""(?:["<].*|\+ (?:SELinux|AppArmor|KPTI)\b.*)$""")


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """Returns the lines of any text. Each item of a Phoronix list becomes a line, numbered as it stood."""
    text, joints = _JOINT.subn(lambda joint: "\n" * joint[0].count("\n") + "\0", text)
    lines = list(enumerate(text.split("\n"), 1))
    if not joints:
        return lines
    return [
        (number, _AFTER_LAST.sub("", item).replace("\\/", "/").rstrip())
        for number, line in lines
        for item in _BEFORE_FIRST.sub("", line, count=1).split("\0")
    ]


# lscpu wraps a status in the middle of a word. The words that statuses use tell where it did.
_WORDS = frozenset(
    plain(
        "+ - / (locked) __user affected aligned always-on AMD and ASM attempted automatic AVX barriers "
        "before BHI BHI_DIS_S boundary branch/return buffers bypass cache clear conditional CPU dependent "
        "disabled eBPF eIBRS enabled enhanced EPT exit fences file filling flush flushes forced full "
        "generic host huge hypervisor IBPB IBRS IBRS_FW inversion KVM L1D LFENCE load loaded loop "
        "microcode minimal mitigated mitigation mitigations module necessary no not of on only pages plus "
        "PBRSB-eIBRS pointer prctl protection PTE PTI reduced register RET retpoline retpolines return "
        "RSB safe sanitization seccomp sequence SMT speculation speculative split SSB state status STIBP "
        "store stuffing SW swapgs thunk thunks to TSX unknown unprivileged unsupported untrained "
        "user/kernel usercopy usercopy/swapgs userspace via VM VMEXIT VMX vulnerable with without"
    ).split()
)


def rejoin(status: str, rest: str) -> str:
    """White space at the break is often lost in pasting, so the words decide whether there was any."""
    head, rest = status.strip(), rest.strip()
    last, first = plain(head).split()[-1:], plain(rest).split()[:1]
    if not head or rest[0] in ":;," or (head[-1] not in ":;," and _one_word("".join(last), "".join(first))):
        return head + rest
    between_words = status[-1] in " :;," or _WORDS.issuperset(last + first)
    return f"{head} {rest}" if between_words else head + rest


def continues(status: str, line: str) -> bool:
    """Says whether a line that is not indented under a status reads as the rest of it."""
    words = plain(rejoin(status, line)).split()
    return _WORDS.issuperset(words[-max(len(plain(line).split()), 1) :])


def _one_word(start: str, rest: str) -> bool:
    if start in _WORDS:
        return start + rest in _WORDS
    return any(word.startswith(start + rest) for word in _WORDS)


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
