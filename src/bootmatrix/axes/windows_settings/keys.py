"""A config's `windows`."""

import re
from collections.abc import Sequence
from typing import Any, get_args

from bootmatrix.axes.windows_settings.registry_keys import read_number, read_registry, registry_as_given
from bootmatrix.axes.windows_settings.update_keys import read_updates, updates_as_given
from bootmatrix.mitigations.windows.settings import (
    POWER_PLANS,
    SWITCHES,
    Preset,
    WindowsSettings,
    on_or_off,
    power_plan_name,
    value_identity,
)
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import nearest, suggest
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Node, descend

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
    """Worded for a message, and alike for any two spellings of one thing."""
    if settings is None:
        return []
    single = settings.model_dump(exclude_defaults=True, exclude={"registry", "updates"})
    return [
        *(f"the Windows setting {quoted(name)}" for name in single),
        *(f"the registry value '{value_identity(value.path)}'" for value in settings.registry),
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
