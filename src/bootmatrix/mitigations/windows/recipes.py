"""From named settings to the registry values that a boot must have."""

from bootmatrix.mitigations.observed import ObservedState, WindowsState
from bootmatrix.mitigations.windows import places
from bootmatrix.mitigations.windows.settings import RegistryValue, WindowsSettings
from bootmatrix.mitigations.windows.switches import BITS, switches_for

BUILD_1809 = 17763
"""Windows 10 1809 and Server 2019."""
_USUAL_MASK = 0x3


def registry_for(settings: WindowsSettings | None, home: ObservedState) -> list[RegistryValue]:
    """The override and its mask are always there: the default is their absence, whatever the host has."""
    settings = settings or WindowsSettings()
    switches = switches_for(settings, home.cpu.vendor)
    override, mask = override_for(settings, home)
    values = [places.OVERRIDE.holding(override), places.MASK.holding(mask)]
    if "tsx" in switches:
        values.append(places.DISABLE_TSX.holding(int(not switches["tsx"])))
    if "antivirus_key" in switches:
        values.append(places.ANTIVIRUS_KEY.holding(0 if switches["antivirus_key"] else None))
    guards = {"vbs": (places.VBS, places.VBS_LOCK), "hvci": (places.HVCI, places.HVCI_LOCK)}
    for name, (place, lock) in guards.items():
        if name in switches:
            values.append(place.holding(int(switches[name])))
        if switches.get(name):
            values.append(lock.holding(0))
    return [*values, *settings.registry]


def override_for(settings: WindowsSettings, home: ObservedState) -> tuple[int | None, int | None]:
    """With its mask."""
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
    """What Windows does without an override, where the CPU needs it."""
    return {
        "spectre_v2": not windows.is_server,
        "meltdown": not windows.is_server or windows.build_numbers >= (BUILD_1809,),
    }


def build_fault(wanted: str, state: ObservedState) -> str:
    """Empty if the host has that build. `17763` is met by any update revision of it."""
    build = state.windows.build if state.windows else ""
    if not wanted or wanted in (build, build.partition(".")[0]):
        return ""
    return (
        f"The config needs Windows build {wanted}, but the host has {build or 'not reported its build'}. "
        "Install that build, or change `build`."
    )


def _bits(switches: dict[str, bool]) -> int:
    return sum(bit.value for name, bit in BITS.items() if switches.get(name) is bit.turns_on)
