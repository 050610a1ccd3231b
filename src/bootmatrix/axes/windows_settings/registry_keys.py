"""The `registry` of a config's `windows`: keys, and under each its values by name."""

import re
from collections.abc import Sequence
from typing import Any, get_args

from bootmatrix.mitigations.windows.places import why_not_free
from bootmatrix.mitigations.windows.settings import REGISTRY_BITS, Kind, RegistryValue, value_identity
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import is_printable, quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Entry, Mapping, Node, Text, is_empty

ABSENT = "absent"
_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
# As reg.exe, PowerShell and the address bar of regedit spell it.
_KEY = re.compile(r"(?:Computer\\+)?(?:HKLM:?|HKEY_LOCAL_MACHINE)\\+(.+)", re.IGNORECASE)
# The others are closed to administrators, or are made anew at each boot.
_HIVES = ("SYSTEM", "SOFTWARE")
_WHOLE = re.compile(r"\s*[+-]?[0-9]\w*\s*")
_FORMS = f"Write a number for a DWORD, `{ABSENT}`, or one type with its data, such as {{string: TEXT}}."


def read_registry(node: Node, problems: Problems) -> list[RegistryValue]:
    found: dict[str, RegistryValue] = {}
    for written, holder in values.as_entries(node, "'registry'", problems).items():
        if not (key := _read_key(holder.key, problems)):
            continue
        if not (isinstance(holder.value, Mapping) and holder.value.entries):
            problems.add(holder.key.line, f"{quoted(written)} names no value. Put `NAME: DATA` under it.")
            continue
        for entry in holder.value.entries.values():
            if (value := _read_value(key, entry, problems)) is None:
                continue
            what = f"the registry value {quoted(value.name)}"
            if fault := why_not_free(value):
                problems.add(entry.key.line, f"{what} {fault}")
            elif found.setdefault(value_identity(value.path), value) is not value:
                problems.add(entry.key.line, f"{what} is given twice for one key. Keep one.")
    return list(found.values())


def registry_as_given(registry: Sequence[RegistryValue]) -> dict[str, dict[str, Any]]:
    given: dict[str, dict[str, Any]] = {}
    for value in registry:
        typed = value.data if value.kind == "dword" else {value.kind: value.data}
        given.setdefault(value.key, {})[value.name] = ABSENT if value.data is None else typed
    return given


def read_number(node: Node, what: str, bits: int, problems: Problems) -> int | None:
    # A .reg file writes 0x400 as 00000400.
    if isinstance(node, Text) and re.fullmatch(r"0+[1-9a-fA-F][0-9a-fA-F]+", text := node.text.strip()):
        digits = text.lstrip("0")
        problems.add(
            node.line,
            f"{what} may be decimal or hexadecimal as {quoted(text)}. "
            f"Write 0x{digits}, or a decimal number with no leading zero.",
        )
        return None
    number = values.as_integer(node, what, problems)
    if number is not None and not 0 <= number < 2**bits:
        problems.add(node.line, f"{what} must be from 0 to {2**bits - 1:#x}, not {number}.")
        return None
    return number


def _read_key(written: Text, problems: Problems) -> str:
    match = _KEY.fullmatch(written.text.strip())
    hive, *below = [part for part in match[1].split("\\") if part] or [""] if match else [""]
    if not is_printable(written.text):
        remedy = "It holds an invisible character. In double quotes, YAML reads a backslash as an escape."
    elif hive and hive.upper() not in _HIVES:
        remedy = suggest(hive, _HIVES)
    elif not below:
        remedy = r"Give a key under HKLM\SYSTEM or HKLM\SOFTWARE, with backslashes."
    else:
        return "\\".join(["HKLM", hive.upper(), *below])
    problems.add(
        written.line, f"{quoted(written.text)} is not a registry key that a config can set. {remedy}"
    )
    return ""


def _read_value(key: str, entry: Entry, problems: Problems) -> RegistryValue | None:
    name, node = entry.key.text, entry.value
    what = f"the registry value {quoted(name)}"
    earlier = problems.count
    if not name.strip() or not is_printable(name):
        problems.add(entry.key.line, f"{quoted(name)} cannot name a registry value. Write NAME: DATA.")
        return None
    if isinstance(node, Text) and node.text.strip().lower() == ABSENT:
        return RegistryValue(key=key, name=name)
    typed: dict[str, Node] = {"dword": node} if isinstance(node, Text) and _WHOLE.fullmatch(node.text) else {}
    if isinstance(node, Mapping):
        typed = values.as_fields(node, what, _KINDS, problems)
    if len(typed) == 1 and not any(map(is_empty, typed.values())):
        [(kind, written)] = typed.items()
        data = _read_data(_KINDS[kind], written, what, problems)
        if problems.count == earlier:
            return RegistryValue(key=key, name=name, kind=_KINDS[kind], data=data)
    if problems.count == earlier:
        problems.add(entry.key.line, f"{what} needs a type and data. {_FORMS}")
    return None


def _read_data(kind: Kind, node: Node, what: str, problems: Problems) -> int | str | list[str] | None:
    if kind in REGISTRY_BITS:
        return read_number(node, what, REGISTRY_BITS[kind], problems)
    if kind == "multistring":
        lines = [_read_text(item, what, problems) for item in values.as_items(node, what, problems)]
        if "" in lines:
            problems.add(node.line, f"{what} holds an empty text, which would end its list. Remove it.")
        return lines
    text = _read_text(node, what, problems)
    if kind != "binary":
        return text
    if not re.fullmatch(r"([0-9a-fA-F]{2}[\s,]*)*", text):
        problems.add(node.line, f"{what} must be bytes in hexadecimal, such as '01 ff', not {quoted(text)}.")
    return re.sub(r"[\s,]", "", text).lower()


def _read_text(node: Node, what: str, problems: Problems) -> str:
    text = values.as_text(node, what, problems) or ""
    if not is_printable(text):
        problems.add(node.line, f"{what} holds a line break or an invisible character. Delete it.")
    return text
