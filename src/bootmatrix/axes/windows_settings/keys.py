"""A config's `windows`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from bootmatrix.mitigations.windows.recipes import why_not_free
from bootmatrix.mitigations.windows.settings import (
    POWER_PLANS,
    REGISTRY_BITS,
    SWITCHES,
    Kind,
    Preset,
    RegistryValue,
    Update,
    WindowsSettings,
    on_or_off,
    power_plan_name,
)
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import is_printable, quoted
from bootmatrix.util.spelling import nearest, suggest
from bootmatrix.util.supplied_file import read_supplied
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import NOTHING, Entry, Mapping, Node, Text, descend, is_empty

KEYS = ("mitigations", *SWITCHES, "override", "mask", "registry", "power_plan", "updates", "build")
_OTHER_NAMES = {
    "pti": "meltdown",
    "kva_shadow": "meltdown",
    "bti": "spectre_v2",
    "spec_store_bypass": "ssbd",
    "spec_store_bypass_disable": "ssbd",
    "spectre_bhi": "bhi",
    "branch_confusion": "retbleed",
    "spec_rstack_overflow": "srso",
    "inception": "srso",
    "gather_data_sampling": "gds",
    "downfall": "gds",
    "memory_integrity": "hvci",
    "featuresettingsoverride": "override",
    "featuresettingsoverridemask": "mask",
}
_FOLLOW_MELTDOWN = ("l1tf", "mds", "tsx_async_abort", "mmio_stale_data")
_OF_THE_CONFIG = ("preset", "cmdline", "microcode", "bios", "kernel", "expect", "only")
_TRUTH = dict.fromkeys(("on", "true", "yes"), True) | dict.fromkeys(("off", "false", "no"), False)
_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BUILD = re.compile(r"(?:10\.0\.)?([1-9][0-9]{3,4})(\.(?:0|[1-9][0-9]{0,5}))?")
_OLDEST_BUILD = 7600


def read_windows(node: Node, problems: Problems) -> WindowsSettings | None:
    _check_keys(node, problems)
    earlier = problems.count
    override, mask = (
        read_number(descend(node, key), quoted(key), 32, problems) for key in ("override", "mask")
    )
    if problems.count == earlier and (override is None) != (mask is None):
        problems.add(
            descend(node, "override" if mask is None else "mask").line,
            "'override' and 'mask' go together. Give both; most of Microsoft's recipes have the mask 3.",
        )
    fields: dict[str, Any] = {
        "mitigations": _read_preset(descend(node, "mitigations"), problems),
        **{name: _read_switch(descend(node, name), name, problems) for name in SWITCHES},
    }
    settings = WindowsSettings(
        **fields,
        override=override,
        mask=mask,
        registry=read_registry(descend(node, "registry"), problems),
        power_plan=_read_power_plan(descend(node, "power_plan"), problems),
        updates=read_updates(descend(node, "updates"), problems),
        build=_read_build(descend(node, "build"), problems),
    )
    return settings if settings.described() else None


def things_set(settings: WindowsSettings | None) -> list[str]:
    """Names each thing for a message, and alike for any two spellings of it."""
    if settings is None:
        return []
    single = settings.model_dump(exclude_defaults=True, exclude={"registry", "updates"})
    return [
        *(f"the Windows setting {quoted(name)}" for name in single),
        *(f"the registry value '{value.identity}'" for value in settings.registry),
        *(f"the update {update.kb}" for update in settings.updates),
    ]


def merge_windows(parts: Sequence[WindowsSettings]) -> WindowsSettings | None:
    fields = {name: value for part in parts for name, value in part.model_dump(exclude_defaults=True).items()}
    fields["registry"] = [value for part in parts for value in part.registry]
    fields["updates"] = [update for part in parts for update in part.updates]
    return WindowsSettings(**fields) if parts else None


def windows_as_given(settings: WindowsSettings) -> dict[str, Any]:
    written = {
        **{name: on_or_off(is_on) for name, is_on in settings.switches.items()},
        "registry": registry_as_given(settings.registry),
        "power_plan": power_plan_name(settings.power_plan),
        "updates": updates_as_given(settings.updates),
    }
    return {key: written.get(key, value) for key, value in settings.model_dump(exclude_defaults=True).items()}


def _check_keys(node: Node, problems: Problems) -> None:
    for key, entry in values.as_entries(node, "'windows'", problems).items():
        if key in KEYS:
            continue
        if key in _OF_THE_CONFIG:
            remedy = "It belongs to the config: indent it as far as `windows`."
        elif key in _FOLLOW_MELTDOWN:
            remedy = "Windows has no switch for it alone. Use `meltdown` or `mitigations`."
        else:
            meant = _OTHER_NAMES.get(key.lower(), key)
            remedy = values.punctuation_remedy(entry, KEYS) or suggest(meant, KEYS)
        problems.add(entry.key.line, f"unknown key {quoted(key)} in 'windows'. {remedy}")


def _read_word(node: Node, key: str, problems: Problems) -> str:
    return (values.as_text(node, quoted(key), problems) or "").strip()


def _read_preset(node: Node, problems: Problems) -> str | None:
    text = _read_word(node, "mitigations", problems)
    # A tool that writes YAML 1.1 saves an unquoted `off` as `false`.
    word = on_or_off(_TRUTH.get(text.lower())) or text.lower()
    if word in get_args(Preset):
        return word
    if text:
        problems.add(node.line, f"'mitigations' cannot be {quoted(text)}. {suggest(text, get_args(Preset))}")
    return None


def _read_switch(node: Node, name: str, problems: Problems) -> bool | None:
    text = _read_word(node, name, problems)
    if text and text.lower() not in _TRUTH:
        problems.add(node.line, f"{quoted(name)} must be on or off, not {quoted(text)}.")
    return _TRUTH.get(text.lower())


def _read_power_plan(node: Node, problems: Problems) -> str:
    text = _read_word(node, "power_plan", problems)
    word = re.sub(r"[\s_]+", "-", text.lower().removeprefix("{").removesuffix("}"))
    if word in POWER_PLANS or _GUID.fullmatch(word):
        return POWER_PLANS.get(word, word)
    if text:
        other = "" if nearest(word, POWER_PLANS) else " Or give a GUID that `powercfg /list` prints."
        problems.add(node.line, f"{quoted(text)} is not a power plan. {suggest(word, POWER_PLANS)}{other}")
    return ""


def _read_build(node: Node, problems: Problems) -> str:
    text = _read_word(node, "build", problems)
    match = _BUILD.fullmatch(text)
    if match and int(match[1]) >= _OLDEST_BUILD:
        return match[1] + (match[2] or "")
    if text:
        problems.add(
            node.line,
            f"{quoted(text)} is not a build of Windows. Write the OS build that `winver` shows, "
            "such as 17763 or 17763.379 for version 1809.",
        )
    return ""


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
            elif found.setdefault(value.identity, value) is not value:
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


_STATES = {"present": True, "absent": False}
_KB = re.compile(r"(?:kb ?)?([0-9]{6,8})", re.IGNORECASE)


def read_updates(node: Node, problems: Problems) -> list[Update]:
    updates: dict[str, Update] = {}
    for state, listed in values.as_fields(node, "'updates'", _STATES, problems).items():
        for name, file in _named(listed, quoted(state), problems):
            if (update := _read_update(name, file, _STATES[state], problems)) is None:
                continue
            first = updates.setdefault(update.kb, update)
            if first is not update:
                how = "listed twice" if first.present == update.present else "both present and absent"
                problems.add(name.line, f"the update {update.kb} is {how}. Keep one.")
    return list(updates.values())


def updates_as_given(updates: Sequence[Update]) -> dict[str, list[str] | dict[str, str | None]]:
    by_state = {
        state: {
            each.kb: each.file.given if each.file else None for each in updates if each.present == present
        }
        for state, present in _STATES.items()
    }
    return {
        state: files if any(files.values()) else list(files) for state, files in by_state.items() if files
    }


def _named(node: Node, what: str, problems: Problems) -> list[tuple[Node, Node]]:
    """Returns each update's name and file, from names, `NAME: FILE` lines, or a list of either."""
    named: list[tuple[Node, Node]] = []
    for item in [node] if isinstance(node, Mapping) else values.as_items(node, what, problems):
        if isinstance(item, Mapping):
            named += [(entry.key, entry.value) for entry in item.entries.values()]
        else:
            named.append((item, NOTHING))
    return named


def _read_update(name: Node, file: Node, present: bool, problems: Problems) -> Update | None:
    if (text := values.as_text(name, "an update", problems)) is None:
        return None
    if not (match := _KB.fullmatch(text.strip())):
        problems.add(
            name.line, f"{quoted(text)} is not an update. Write KB4056892, or `KB4056892: FILE.msu`."
        )
        return None
    kb = f"KB{match[1]}"
    supplied = None if is_empty(file) else read_supplied(file, problems, lambda path: _require_msu(path, kb))
    return Update(kb=kb, present=present, file=supplied)


def _require_msu(path: Path, kb: str) -> None:
    if path.suffix.lower() != ".msu":
        raise InputError(f"{path} is not an .msu file. Get {kb} from the Microsoft Update Catalog.")
    in_name = re.findall(r"KB[0-9]{6,8}", path.name.upper())
    if in_name and kb not in in_name:
        raise InputError(f"{path.name} is {in_name[0]} by its name, not {kb}. Correct one of them.")
