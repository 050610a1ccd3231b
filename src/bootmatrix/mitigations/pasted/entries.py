"""Cutting pasted text into labels and values, whatever they are about."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES
from bootmatrix.mitigations.pasted.phoronix import numbered_lines
from bootmatrix.mitigations.pasted.wrapping import continues, rejoin
from bootmatrix.util.errors import InputError
from bootmatrix.util.paste import unquoted, visible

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
    """0 in JSON."""
    label: str
    value: str
    is_file: bool = False
    """The label is given as the name of a file."""
    is_in_sysfs: bool = False
    """Its path shows that it is a vulnerability's."""
    heading: str = ""
    """The one above it in lscpu's tree."""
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
    """The line without what a mail program or Markdown put around it."""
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
