"""The registry values behind the named settings, and those that a config's `registry` may not touch."""

from dataclasses import dataclass

from bootmatrix.mitigations.observed import ObservedState, WindowsState
from bootmatrix.mitigations.windows.settings import (
    BITS,
    RegistryValue,
    WindowsSettings,
    switches_for,
    value_identity,
)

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

_NO_UPDATES = Place(rf"{_POLICIES}\WindowsUpdate\AU", "NoAutoUpdate")
_FAST_STARTUP = Place(rf"{_CONTROL}\Session Manager\Power", "HiberbootEnabled")
# These policies give the idle time before sleep and before hibernation on mains, in every power plan.
_IDLE_TIMERS = (
    Place(rf"HKLM\SOFTWARE\Policies\Microsoft\Power\PowerSettings\{setting}", "ACSettingIndex")
    for setting in ("29F6C1DB-86DA-48C5-9FDB-F2B67B1F44DA", "9D7815A6-7EE4-497E-8888-515A05F02364")
)
# Fast Startup would resume the old kernel after a power cycle. To Windows, a host that only computes is idle.
HELD_OFF = (_NO_UPDATES.holding(1), _FAST_STARTUP.holding(0), *(each.holding(0) for each in _IDLE_TIMERS))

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
    _NO_UPDATES: "holds Windows Update off with it",
    _FAST_STARTUP: "holds Fast Startup off with it",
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
    """Returns the end of a sentence about the value, and the remedy, or "" if a config may set it."""
    identity = value.identity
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


BUILD_1809 = 17763
"""This is the build of Windows 10 1809 and of Server 2019."""
_USUAL_MASK = 0x3


def registry_for(settings: WindowsSettings | None, home: ObservedState) -> list[RegistryValue]:
    """The override and its mask are always there: the default is their absence, whatever the host has."""
    settings = settings or WindowsSettings()
    switches = switches_for(settings, home.cpu.vendor)
    override, mask = override_for(settings, home)
    values = [OVERRIDE.holding(override), MASK.holding(mask)]
    if "tsx" in switches:
        values.append(DISABLE_TSX.holding(int(not switches["tsx"])))
    if "antivirus_key" in switches:
        values.append(ANTIVIRUS_KEY.holding(0 if switches["antivirus_key"] else None))
    guards = {"vbs": (VBS, VBS_LOCK), "hvci": (HVCI, HVCI_LOCK)}
    for name, (place, lock) in guards.items():
        if name in switches:
            values.append(place.holding(int(switches[name])))
        if switches.get(name):
            values.append(lock.holding(0))
    return [*values, *settings.registry]


def override_for(settings: WindowsSettings, home: ObservedState) -> tuple[int | None, int | None]:
    """Returns the override and its mask."""
    if settings.override is not None:
        return settings.override, settings.mask
    windows = home.windows or WindowsState()
    switches = switches_for(settings, home.cpu.vendor)
    # Microsoft's recipe for everything has this bit on Intel too.
    switches |= {"user_to_kernel": True} if settings.mitigations == "full" else {}
    if not _bits(switches) and switches.keys().isdisjoint(defaults_of(windows)):
        return None, None
    retpoline = BITS["retpoline"].value
    if _bits(switches) == retpoline and "meltdown" not in switches:
        return retpoline, retpoline | (BITS["spectre_v2"].value if windows.is_server else 0)
    # The usual mask speaks for both of the first two mitigations, so one not named is given its default.
    override = _bits(defaults_of(windows) | switches)
    return override, _USUAL_MASK | override & retpoline


def defaults_of(windows: WindowsState) -> dict[str, bool]:
    """Returns what Windows does without an override, where the CPU needs it."""
    return {
        "spectre_v2": not windows.is_server,
        "meltdown": not windows.is_server or windows.build_numbers >= (BUILD_1809,),
    }


def build_fault(wanted: str, state: ObservedState) -> str:
    """Returns "" if the host has that build. `17763` is met by any update revision of it."""
    build = state.windows.build if state.windows else ""
    if not wanted or wanted in (build, build.partition(".")[0]):
        return ""
    return (
        f"The config needs Windows build {wanted}, but the host has {build or 'not reported its build'}. "
        "Install that build, or change `build`."
    )


def _bits(switches: dict[str, bool]) -> int:
    return sum(bit.value for name, bit in BITS.items() if switches.get(name) is bit.turns_on)
