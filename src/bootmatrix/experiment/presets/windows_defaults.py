"""Which switches of a Windows host are on when it boots with no override, and which could be."""

from bootmatrix.mitigations.observed import ObservedState, WindowsState
from bootmatrix.mitigations.windows.facts import SpeculationFacts
from bootmatrix.mitigations.windows.obstacles import read_switches
from bootmatrix.mitigations.windows.recipes import defaults_of


class WindowsDefaults:
    def __init__(self, state: ObservedState, facts: SpeculationFacts) -> None:
        self.state, self.facts = state, facts
        self.windows = state.windows or WindowsState()
        self.readings = read_switches(facts, state, self.windows)

    @property
    def has_override(self) -> bool:
        return (self.windows.override, self.windows.mask) != (None, None)

    def is_on(self, name: str) -> bool:
        """For `meltdown` and `spectre_v2`, the two that an override can turn off."""
        reading = self.readings[name]
        if not self.has_override:
            return reading.is_on
        could_be = reading.is_on or not (reading.is_needless or reading.cannot_start)
        return could_be and defaults_of(self.windows)[name]
