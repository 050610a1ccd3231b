"""The settings that presets and `attribute` come to on one Windows host, which has no attack vectors."""

from bootmatrix.axes.config import Config
from bootmatrix.experiment.attribution import SHARES
from bootmatrix.experiment.model import ResolvedConfigs
from bootmatrix.mitigations.cpu import generation
from bootmatrix.mitigations.observed import Cpu, ObservedState, WindowsState
from bootmatrix.mitigations.windows.readings import read_switches
from bootmatrix.mitigations.windows.recipes import BUILD_1809, defaults_of
from bootmatrix.mitigations.windows.settings import (
    AMD,
    INTEL,
    NEEDS,
    PRESETS,
    Preset,
    RegistryValue,
    WindowsSettings,
    applies,
    contradiction,
)
from bootmatrix.mitigations.windows.statuses import SpeculationFacts


class WindowsDefaults:
    """Tells which switches are on when the host boots with no override, and which could be."""

    def __init__(self, state: ObservedState, facts: SpeculationFacts) -> None:
        self.state, self.facts = state, facts
        self.windows = state.windows or WindowsState()
        self.readings = read_switches(facts, state, self.windows)

    @property
    def has_override(self) -> bool:
        return (self.windows.override, self.windows.mask) != (None, None)

    def is_on(self, name: str) -> bool:
        """Takes `meltdown` or `spectre_v2`, the two that an override can turn off."""
        reading = self.readings[name]
        if not self.has_override:
            return reading.is_on
        could_be = reading.is_on or not (reading.is_needless or reading.cannot_start)
        return could_be and defaults_of(self.windows)[name]


_RECIPES: dict[str, Preset] = {"off": "off", "single-user": "on"}
"""These are Microsoft's recipes. The other presets start from `full`."""
_BEYOND_FULL = ("bhi", "retbleed", "srso")
_FOR_GUESTS = RegistryValue(
    key=r"HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Virtualization",
    name="MinVmVersionForCpuBasedMitigations",
    kind="string",
    data="1.0",
)


def windows_settings(config: Config, defaults: WindowsDefaults) -> tuple[WindowsSettings, list[str]]:
    """Returns the settings, and what the host cannot have. The config's own win over the preset's."""
    own, recipe = config.windows or WindowsSettings(), _RECIPES.get(str(config.preset), "full")
    wanted = PRESETS[recipe] | (_additions(defaults) if recipe == "full" else {})
    # An update or a BIOS can bring what the host lacks now, so then only the boot can tell.
    lacking = {} if own.updates or config.bios else _lacking(wanted, defaults)
    off = {*lacking, *(name for name, is_on in own.switches.items() if not is_on)}
    needed = {need for name, is_on in own.switches.items() if is_on for need in NEEDS.get(name, ())}
    kept = {
        name: is_on
        for name, is_on in wanted.items()
        if name not in own.switches
        and (off.isdisjoint([name, *NEEDS.get(name, ())]) if is_on else name not in needed)
    }
    additions = {name: is_on for name, is_on in kept.items() if name not in PRESETS[recipe]}
    settings = own.model_copy(update={"mitigations": recipe, **additions})
    if not kept.keys() >= PRESETS[recipe].keys() or contradiction(settings):
        vendor = defaults.state.cpu.vendor
        settings = own.model_copy(update={name: kept[name] for name in kept if applies(name, vendor)})
    own_places = {value.identity for value in own.registry}
    if config.preset == "hypervisor" and _FOR_GUESTS.identity not in own_places:
        settings.registry = [*own.registry, _FOR_GUESTS]
    return settings, [f"{name} stays off, because {reason}" for name, reason in lacking.items()]


def _additions(defaults: WindowsDefaults) -> dict[str, bool]:
    additions = {
        name: True
        for name in _BEYOND_FULL
        if applies(name, defaults.state.cpu.vendor)
        and not (defaults.readings[name].is_needless or defaults.readings[name].cannot_start)
    }
    facts, state = defaults.facts, defaults.state
    # A build from before these two has no such switch.
    leaks_across_threads = (facts.l1tf_vulnerable and facts.l1tf_supported) or (
        facts.mds_vulnerable and facts.mds_supported
    )
    # With an override, the siblings may be there although they are not in use.
    may_have_smt = state.smt_active or (defaults.has_override and state.smt_active is not None)
    return additions | ({"smt": False} if leaks_across_threads and may_have_smt else {})


def _lacking(wanted: dict[str, bool], defaults: WindowsDefaults) -> dict[str, str]:
    return {
        name: reading.cannot_start.partition(". ")[0]
        for name, reading in defaults.readings.items()
        if wanted.get(name) and reading.cannot_start and not (reading.is_on or reading.is_needless)
    }


_RETPOLINE_IS_OPT_IN = range(348, 503)
"""These are revisions of version 1809. From the update of 14 May 2019, Windows chooses for itself."""
_LAST_WITH_RETPOLINE = generation(Cpu(vendor=INTEL, family=6, model=0x3D))


def windows_shares(defaults: WindowsDefaults) -> ResolvedConfigs:
    offers = {
        "meltdown-off": (WindowsSettings(meltdown=False), defaults.is_on("meltdown")),
        "spectre_v2-off": (WindowsSettings(spectre_v2=False), defaults.is_on("spectre_v2")),
        "spectre_v2-retpoline": (WindowsSettings(retpoline=True), _offers_retpoline(defaults)),
    }
    configs = {
        name: Config(windows=settings, share=SHARES[name])
        for name, (settings, is_offered) in offers.items()
        if is_offered
    }
    # `mitigations: off` leaves it on, so it would be no part of the total either.
    unmeasured = ["gather_data_sampling is not measured: later builds may ignore its switch, `gds: off`"]
    return ResolvedConfigs(configs, unmeasured * defaults.readings["gds"].is_on)


def _offers_retpoline(defaults: WindowsDefaults) -> bool:
    cpu, windows = defaults.state.cpu, defaults.windows
    build, revision, *_ = (*windows.build_numbers, 0, 0)
    return (
        defaults.is_on("spectre_v2")
        and (defaults.has_override or not defaults.facts.retpoline)
        and build == BUILD_1809
        and revision in _RETPOLINE_IS_OPT_IN
        and not windows.hvci
        and (cpu.vendor == AMD or generation(cpu) <= _LAST_WITH_RETPOLINE)
    )
