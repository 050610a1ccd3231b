"""A config's protection over all its boots, against the baseline's and against what is required."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from bootmatrix.analysis.advice.guards import (
    NO_SMT,
    OTHER_NAMES,
    PROTECTED,
    SMT,
    STATUS,
    Guard,
    Reading,
    guards,
)
from bootmatrix.analysis.advice.model import Loss
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.results.records import BootRecord

_UNREPORTED = Reading(0, "")


@dataclass(frozen=True)
class Protection:
    boots: Sequence[BootRecord]
    """Those of one config on one host."""

    def worst(self, guard: Guard) -> Reading:
        """A rejected boot counts: it shows what the config can come up as."""
        return min((of_boot.get(guard, _UNREPORTED) for _, of_boot in self._seen), default=_UNREPORTED)

    @cached_property
    def best(self) -> dict[Guard, Reading]:
        """As a baseline it sets the bar with its best boot, so that one odd boot cannot lower it."""
        best: dict[Guard, Reading] = {}
        for of_boot in (of_boot for is_ok, of_boot in self._seen if is_ok):
            best |= {guard: max(reading, best.get(guard, reading)) for guard, reading in of_boot.items()}
        return best

    def losses(self, baseline: "Protection") -> list[Loss]:
        """One for each name under which any boot had less than the baseline."""
        losses: dict[str, Loss] = {}
        for guard, before in baseline.best.items():
            if (now := self.worst(guard)).level < before.level:
                losses.setdefault(guard.name, Loss(guard.name, _loss(guard, before, now)))
        return sorted(losses.values())

    def unprotected(self, required: Sequence[str]) -> Iterator[Loss]:
        for name in required:
            if (now := self.worst(Guard(name, STATUS))).level < PROTECTED:
                yield Loss(name, _state(Guard(name, STATUS), now))

    def open_to_siblings(self) -> list[str]:
        """What counts as protected, but not from another thread of the same core."""
        return [
            guard.name
            for guard in self.best
            if guard.aspect == SMT
            and not self.worst(guard).level
            and self.worst(Guard(guard.name, STATUS)).level == PROTECTED
        ]

    @cached_property
    def _seen(self) -> list[tuple[bool, dict[Guard, Reading]]]:
        return [
            (boot.outcome == "ok", guards(boot.observed or ObservedState()))
            for boot in self.boots
            if boot.outcome == "ok" or (boot.observed and boot.observed.vulnerabilities)
        ]


def _loss(guard: Guard, before: Reading, now: Reading) -> str:
    if guard.name in OTHER_NAMES or (not now.text and guard.aspect == STATUS):
        return _state(guard, now)
    if guard.aspect == STATUS:
        return _state(guard, now) + " (it was incomplete before)" * (before.level < PROTECTED)
    if guard.aspect == SMT:
        return "open to the other thread of a core, as SMT is on"
    if guard.aspect == "mode":
        return f"a narrower mode, {_state(guard, now)}"
    return f"{guard.aspect} is off or weaker" + f", {_state(guard, now)}" * bool(now.text)


def _state(guard: Guard, reading: Reading) -> str:
    if not reading.text:
        return "not reported"
    if guard.name not in OTHER_NAMES:
        return f'"{reading.text}"'
    return {"off": "SMT is on"}.get(reading.text, reading.text) if guard.name == NO_SMT else reading.text
