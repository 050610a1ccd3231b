"""What a config asks of a Windows host, and which bits of FeatureSettingsOverride its switches are."""

import json
import re
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from bootmatrix.util.supplied_file import SuppliedFile

Kind = Literal["dword", "qword", "string", "expandstring", "multistring", "binary"]
Preset = Literal["default", "off", "on", "full"]

POWER_PLANS = {
    "balanced": "381b4222-f694-41f0-9685-ff5bb260df2e",
    "high-performance": "8c5e7fda-e8bf-4a96-9a85-a6e23a8c635c",
    "power-saver": "a1841308-3541-4fab-bc81-f71556f20b4a",
    "ultimate-performance": "e9a42b02-d5df-448d-aa00-03f14749eb61",
}
POWER_PLAN_LABEL = "power plan"
UPDATE_LABEL = "update "
REGISTRY_LABEL = "registry "
REGISTRY_BITS = {"dword": 32, "qword": 64}


def on_or_off(is_on: bool | None) -> str:
    return "" if is_on is None else "on" if is_on else "off"


def power_plan_name(guid: str) -> str:
    return next((name for name, known in POWER_PLANS.items() if known == guid), guid)


def value_identity(path: str) -> str:
    """Returns one text for all spellings of a value: the registry ignores case, and links control sets."""
    return re.sub(r"^(hklm\\system\\)controlset\d{3}(?=\\)", r"\1currentcontrolset", path.lower())


class RegistryValue(BaseModel):
    key: str
    name: str
    kind: Kind = "dword"
    data: int | str | list[str] | None = None
    """Binary data is hexadecimal text. None means that the value must be absent."""

    @property
    def path(self) -> str:
        return f"{self.key}\\{self.name}"

    @property
    def identity(self) -> str:
        return value_identity(self.path)

    @property
    def text(self) -> str:
        if self.data is None:
            return "absent"
        shown = json.dumps(self.data, ensure_ascii=False) if "string" in self.kind else self.data
        return f"{self.kind} {shown}"


class Update(BaseModel):
    kb: str
    present: bool
    file: SuppliedFile | None = None
    """The file is needed to install the update, or to put it back after it was removed."""


class WindowsSettings(BaseModel):
    """None or nothing stands for what the config does not name."""

    mitigations: Preset | None = None
    spectre_v2: bool | None = None
    meltdown: bool | None = None
    retpoline: bool | None = None
    ssbd: bool | None = None
    user_to_kernel: bool | None = None
    bhi: bool | None = None
    retbleed: bool | None = None
    srso: bool | None = None
    gds: bool | None = None
    smt: bool | None = None
    tsx: bool | None = None
    antivirus_key: bool | None = None
    vbs: bool | None = None
    hvci: bool | None = None
    override: int | None = None
    mask: int | None = None
    registry: list[RegistryValue] = []
    power_plan: str = ""
    """It is a GUID in lower case."""
    updates: list[Update] = []
    build: str = ""
    """`17763`, or with the update revision, `17763.379`."""

    @property
    def switches(self) -> dict[str, bool]:
        return {name: is_on for name in SWITCHES if (is_on := getattr(self, name)) is not None}

    def described(self) -> dict[str, str]:
        """Returns each thing that is asked for, by the label that records and messages give it."""
        numbers = {"override": self.override, "mask": self.mask}
        asked = {
            "mitigations": self.mitigations or "",
            **{name: on_or_off(is_on) for name, is_on in self.switches.items()},
            **{name: f"{number:#x}" for name, number in numbers.items() if number is not None},
            **{REGISTRY_LABEL + value.path: value.text for value in self.registry},
            POWER_PLAN_LABEL: power_plan_name(self.power_plan),
            **{UPDATE_LABEL + each.kb: "present" if each.present else "absent" for each in self.updates},
            "build": self.build,
        }
        return {label: text for label, text in asked.items() if text}

    def __str__(self) -> str:
        return ", ".join(f"{label}: {text}" for label, text in self.described().items())


SWITCHES = tuple(
    name for name, field in WindowsSettings.model_fields.items() if field.annotation == bool | None
)
INTEL, AMD = "GenuineIntel", "AuthenticAMD"


@dataclass(frozen=True)
class Bit:
    value: int
    turns_on: bool
    """If it is False, the bit turns its switch off."""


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
"""These must be on for a switch to be on."""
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
    """Returns what the settings name or imply, less the switches for another vendor's CPUs."""
    named = PRESETS[settings.mitigations or "default"] | settings.switches
    switches = {name: is_on for name, is_on in named.items() if applies(name, vendor)}
    needed = {need: True for name, needs in NEEDS.items() if switches.get(name) for need in needs}
    # HVCI would keep VBS running.
    return needed | ({"hvci": False} if settings.vbs is False else {}) | switches


def switches_in(override: int, mask: int, vendor: str) -> dict[str, bool]:
    """Returns what a raw override asks for. Only the two lowest bits are known to obey the mask."""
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
    sharing += [name for name in settings.switches if name in BITS]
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
