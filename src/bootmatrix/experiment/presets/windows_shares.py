"""The configs that `attribute` generates for a Windows host."""

from bootmatrix.axes.config import Config
from bootmatrix.experiment.attribution import SHARES
from bootmatrix.experiment.presets.tailored import Tailored
from bootmatrix.experiment.presets.windows_defaults import WindowsDefaults
from bootmatrix.mitigations.cpu import generation
from bootmatrix.mitigations.observed import Cpu
from bootmatrix.mitigations.windows.recipes import BUILD_1809
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.mitigations.windows.switches import AMD, INTEL

_RETPOLINE_IS_OPT_IN = range(348, 503)
"""Revisions of version 1809. From the update of 14 May 2019, Windows chooses for itself."""
_LAST_WITH_RETPOLINE = generation(Cpu(vendor=INTEL, family=6, model=0x3D))


def windows_shares(defaults: WindowsDefaults) -> Tailored:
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
    return Tailored(configs, unmeasured * defaults.readings["gds"].is_on)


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
