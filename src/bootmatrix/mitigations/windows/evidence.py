"""What the checks of one Windows boot work from."""

from dataclasses import dataclass
from functools import cached_property

from bootmatrix.mitigations.observed import ObservedState, WindowsState
from bootmatrix.mitigations.windows.facts import SpeculationFacts
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.mitigations.windows.switches import NEEDS, switches_for, switches_in
from bootmatrix.mitigations.windows.words import facts_from


@dataclass(frozen=True)
class WindowsEvidence:
    settings: WindowsSettings
    expect: dict[str, str]
    observed: ObservedState
    windows: WindowsState
    home: ObservedState | None

    @cached_property
    def facts(self) -> SpeculationFacts:
        return facts_from(self.windows, self.observed.cpu)

    @cached_property
    def wanted(self) -> dict[str, bool]:
        """The switches that the config names or implies, by name or in a raw override."""
        vendor = self.observed.cpu.vendor
        raw = switches_in(self.settings.override or 0, self.settings.mask or 0, vendor)
        implied = {"spectre_v2": True} if raw.keys() & NEEDS else {}
        return implied | raw | switches_for(self.settings, vendor)

    @cached_property
    def default(self) -> ObservedState | None:
        """The host before the sweep, if that shows what it does with no override."""
        home = self.home
        if home is None or home.windows is None or (home.windows.override, home.windows.mask) != (None, None):
            return None
        return home if home.platform == self.observed.platform else None

    def reads(self, name: str) -> str:
        return f"{name} reads {self.observed.vulnerabilities[name]!r}"

    def written(self, label: str) -> str:
        return f"{label}: {self.settings.described()[label]}"
