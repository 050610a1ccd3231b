"""What `state.differences` compares of two Windows boots, beyond what Linux has too."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from bootmatrix.mitigations.windows import recipes, settings

if TYPE_CHECKING:
    from bootmatrix.mitigations.observed import WindowsState

SMT_LABELS = ("smt", "override", "mask")
"""These settings may stop sibling threads."""

_BUFFERS = ("mds", "mmio_stale_data", "reg_file_data_sampling")
_BRANCHES = ("spectre_v2", "retbleed", "spec_rstack_overflow", *_BUFFERS)
_STATUSES_BY_LABEL: dict[str, tuple[str, ...]] = {
    **{name: _BRANCHES for name, needs in settings.NEEDS.items() if "spectre_v2" in needs},
    "spectre_v2": _BRANCHES,
    "meltdown": ("meltdown", "l1tf", *_BUFFERS),
    "ssbd": ("spec_store_bypass",),
    "gds": ("gather_data_sampling",),
    "smt": _BUFFERS,
    "tsx": _BUFFERS,
    "antivirus_key": (),
    settings.POWER_PLAN_LABEL: (),
}
# What these do is read elsewhere: from the kernel, or as a value of its own.
_SEEN_IN_EFFECT = {
    place.identity
    for place in (
        *(recipes.OVERRIDE, recipes.MASK, recipes.DISABLE_TSX, recipes.ANTIVIRUS_KEY),
        *(recipes.VBS, recipes.VBS_LOCK, recipes.HVCI, recipes.HVCI_LOCK),
    )
}


def conditions(windows: WindowsState) -> dict[str, str]:
    """Returns the conditions by the names that messages and reports give them. Empty text is unknown."""
    return {
        "VBS": settings.on_or_off(windows.vbs),
        "HVCI": settings.on_or_off(windows.hvci),
        "Defender": settings.on_or_off(windows.defender),
        settings.POWER_PLAN_LABEL: settings.power_plan_name(windows.power_plan),
        "PCID": settings.on_or_off(windows.pcid),
    }


def effect(windows: WindowsState, vendor: str) -> tuple[object, ...]:
    """Includes all that was set and may act unseen, so that such a config is never said to have no effect."""
    override = windows.override or 0
    unseen = settings.unknown_bits(override) | (
        override & settings.BITS["user_to_kernel"].value if vendor == settings.AMD else 0
    )
    answers = [answer and answer.words for answer in (windows.speculation, windows.kva_shadow)]
    return answers, unseen, windows.disable_tsx, conditions(windows), _own_values(windows)


def accounted_for(a: WindowsState, b: WindowsState, varied: Collection[str]) -> set[str]:
    """Returns the names of the facts that the varied settings are meant to change."""
    registry = " ".join(label.lower() for label in varied if label.startswith(settings.REGISTRY_LABEL))
    updates = any(label.startswith(settings.UPDATE_LABEL) for label in varied)
    by_cause = [
        # A cumulative update takes the place of older ones in the list.
        (updates or "build" in varied, ("kernel", "updates")),
        # These are the only ways to ask Windows for microcode. Its own updates leave the build alone.
        ("BIOS" in varied or (updates and a.build == b.build), ("microcode",)),
        ("vbs" in varied or "hvci" in varied or "\\deviceguard\\" in registry, ("VBS", "HVCI")),
        ("defender" in registry, ("Defender",)),
        (settings.POWER_PLAN_LABEL in varied, (settings.POWER_PLAN_LABEL,)),
    ]
    return {name for is_varied, names in by_cause if is_varied for name in names}


def paired_facts(a: WindowsState, b: WindowsState, varied: Collection[str]) -> dict[str, tuple[str, str]]:
    theirs = conditions(b)
    facts = {name: (reading, theirs[name]) for name, reading in conditions(a).items()}
    # A new build has been named already, and its updates add nothing to that.
    if a.hotfixes_known and b.hotfixes_known and a.build == b.build:
        facts["updates"] = (_only_in(a, b), _only_in(b, a))
    asked = {settings.value_identity(label.removeprefix(settings.REGISTRY_LABEL)) for label in varied}
    others = _own_values(b)
    for path, text in a.registry.items():
        if (identity := settings.value_identity(path)) in others and identity not in asked:
            facts[settings.REGISTRY_LABEL + path] = (text, others[identity])
    return facts


def may_change(status: str, varied: Collection[str]) -> bool:
    """What is not a single switch, such as an update or a BIOS, may change any status."""
    return any(status in _STATUSES_BY_LABEL.get(label, (status,)) for label in varied)


def _own_values(windows: WindowsState) -> dict[str, str]:
    values = {settings.value_identity(path): text for path, text in windows.registry.items()}
    return {identity: text for identity, text in values.items() if identity not in _SEEN_IN_EFFECT}


def _only_in(ours: WindowsState, theirs: WindowsState) -> str:
    return " ".join(kb for kb in ours.hotfixes if kb not in theirs.hotfixes) or "none"
