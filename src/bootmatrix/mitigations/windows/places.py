"""The registry values that bootmatrix knows, and those that a config's `registry` may not touch."""

from dataclasses import dataclass

from bootmatrix.mitigations.windows.settings import RegistryValue, value_identity

_CONTROL = r"HKLM\SYSTEM\CurrentControlSet\Control"
_MEMORY = rf"{_CONTROL}\Session Manager\Memory Management"
_GUARD = rf"{_CONTROL}\DeviceGuard"
_HVCI = rf"{_GUARD}\Scenarios\HypervisorEnforcedCodeIntegrity"
_VERSION = r"HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion"
_POLICIES = r"HKLM\SOFTWARE\Policies\Microsoft\Windows"


@dataclass(frozen=True)
class Place:
    key: str
    name: str

    @property
    def identity(self) -> str:
        return value_identity(f"{self.key}\\{self.name}")

    def holding(self, number: int | None) -> RegistryValue:
        return RegistryValue(key=self.key, name=self.name, kind="dword", data=number)


OVERRIDE = Place(_MEMORY, "FeatureSettingsOverride")
MASK = Place(_MEMORY, "FeatureSettingsOverrideMask")
DISABLE_TSX = Place(rf"{_CONTROL}\Session Manager\Kernel", "DisableTsx")
ANTIVIRUS_KEY = Place(
    r"HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\QualityCompat", "cadca5fe-87d3-4b96-b7fb-a231484277cc"
)
VBS, VBS_LOCK = Place(_GUARD, "EnableVirtualizationBasedSecurity"), Place(_GUARD, "Locked")
HVCI, HVCI_LOCK = Place(_HVCI, "Enabled"), Place(_HVCI, "Locked")

_SETTINGS = {
    OVERRIDE: "override",
    MASK: "mask",
    DISABLE_TSX: "tsx",
    ANTIVIRUS_KEY: "antivirus_key",
    VBS: "vbs",
    VBS_LOCK: "vbs",
    HVCI: "hvci",
    HVCI_LOCK: "hvci",
    Place(rf"{_CONTROL}\Power\User\PowerSchemes", "ActivePowerScheme"): "power_plan",
}
_OURS = {
    Place(rf"{_POLICIES}\WindowsUpdate\AU", "NoAutoUpdate"): "holds Windows Update off with it",
    Place(rf"{_CONTROL}\Session Manager\Power", "HiberbootEnabled"): "holds Fast Startup off with it",
    Place(rf"{_MEMORY}\PrefetchParameters", "BootId"): "tells one boot from the next by it",
    Place(_VERSION, "CurrentBuildNumber"): "reads the build from it",
    Place(_VERSION, "UBR"): "reads the build from it",
}
# For each of these, 1 means "on, with a UEFI lock".
_LOCKS = (
    Place(rf"{_CONTROL}\Lsa", "LsaCfgFlags"),
    Place(rf"{_CONTROL}\Lsa", "RunAsPPL"),
    Place(rf"{_POLICIES}\DeviceGuard", "LsaCfgFlags"),
    Place(rf"{_POLICIES}\DeviceGuard", "HypervisorEnforcedCodeIntegrity"),
    Place(rf"{_POLICIES}\System", "RunAsPPL"),
)


def why_not_free(value: RegistryValue) -> str:
    """The end of a sentence about the value, and the remedy. Empty if a config may set it."""
    identity = value_identity(value.path)
    for place, setting in _SETTINGS.items():
        if place.identity == identity:
            return f"belongs to the setting `{setting}`. Use that."
    for place, use in _OURS.items():
        if place.identity == identity:
            return f"is not free: bootmatrix {use}. Remove it."
    is_scenario_lock = identity.startswith(value_identity(f"{_GUARD}\\")) and value.name.lower() == "locked"
    if value.data == 1 and (is_scenario_lock or identity in (place.identity for place in _LOCKS)):
        return "would set a UEFI lock, which only someone at the machine can undo. Choose a value without it."
    return ""
