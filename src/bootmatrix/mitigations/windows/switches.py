"""How the named switches bear on each other, and which bits of FeatureSettingsOverride they are."""

from dataclasses import dataclass

from bootmatrix.mitigations.windows.settings import OVERRIDE_SWITCHES, Preset, WindowsSettings, on_or_off

INTEL, AMD = "GenuineIntel", "AuthenticAMD"


@dataclass(frozen=True)
class Bit:
    value: int
    turns_on: bool
    """Otherwise the bit turns its switch off."""


BITS = {
    "spectre_v2": Bit(0x1, turns_on=False),
    "meltdown": Bit(0x2, turns_on=False),
    "ssbd": Bit(0x8, turns_on=True),
    "user_to_kernel": Bit(0x40, turns_on=True),
    "retpoline": Bit(0x400, turns_on=True),
    "smt": Bit(0x2000, turns_on=False),
    "bhi": Bit(0x800000, turns_on=True),
    "retbleed": Bit(0x1000000, turns_on=True),
    "gds": Bit(0x2000000, turns_on=False),
    "srso": Bit(0x4000000, turns_on=True),
}
VENDORS = {"bhi": INTEL, "gds": INTEL, "tsx": INTEL, "user_to_kernel": AMD, "retbleed": AMD, "srso": AMD}
NEEDS = {
    "retpoline": ("spectre_v2",),
    "user_to_kernel": ("spectre_v2",),
    "bhi": ("spectre_v2",),
    "retbleed": ("spectre_v2", "user_to_kernel"),
    "srso": ("spectre_v2", "user_to_kernel"),
    "hvci": ("vbs",),
}
"""What must be on for a switch to be on."""
PRESETS: dict[Preset, dict[str, bool]] = {
    "default": {},
    "off": {"spectre_v2": False, "meltdown": False, "ssbd": False},
    "on": {"spectre_v2": True, "meltdown": True},
    "full": {"spectre_v2": True, "meltdown": True, "ssbd": True, "user_to_kernel": True},
}


def applies(name: str, vendor: str) -> bool:
    return VENDORS.get(name, vendor) == vendor


def unknown_bits(override: int) -> int:
    return override & ~sum(bit.value for bit in BITS.values())


def switches_for(settings: WindowsSettings, vendor: str) -> dict[str, bool]:
    """What the settings name or imply, less the switches for another vendor's CPUs."""
    named = PRESETS[settings.mitigations or "default"] | settings.switches
    switches = {name: is_on for name, is_on in named.items() if applies(name, vendor)}
    needed = {need: True for name, needs in NEEDS.items() if switches.get(name) for need in needs}
    # HVCI would keep VBS running.
    return needed | ({"hvci": False} if settings.vbs is False else {}) | switches


def switches_in(override: int, mask: int, vendor: str) -> dict[str, bool]:
    """What a raw override is known to ask for. Only the two lowest bits are known to obey the mask."""
    switches = {name: bit.turns_on for name, bit in BITS.items() if override & bit.value}
    for name in ("spectre_v2", "meltdown"):
        switches.pop(name, None)
        if mask & BITS[name].value:
            switches[name] = not override & BITS[name].value
    if switches.get("spectre_v2") is False:
        switches = {name: is_on for name, is_on in switches.items() if name not in NEEDS}
    return {name: is_on for name, is_on in switches.items() if applies(name, vendor)}


def contradiction(settings: WindowsSettings) -> str | None:
    preset = settings.mitigations or "default"
    sharing = ["mitigations"] * bool(settings.mitigations)
    sharing += [name for name in settings.switches if name in OVERRIDE_SWITCHES]
    if settings.override is not None and sharing:
        return f"`override` sets the whole value that `{sharing[0]}` is part of. Keep one of them."
    whole = f"`mitigations: {preset}`"
    for name, is_on in settings.switches.items():
        part = f"`{name}: {on_or_off(is_on)}`"
        if PRESETS[preset].get(name, is_on) != is_on or (preset == "off" and name == "gds" and is_on):
            return f"{part} contradicts {whole}. Remove `mitigations`, and name each mitigation."
        for need in NEEDS.get(name, ()) if is_on else ():
            if (PRESETS[preset] | settings.switches).get(need) is False:
                rival = f"`{need}: off`" if need in settings.switches else whole
                return f"{part} needs {need} on, which contradicts {rival}. Remove one of them."
    return None
