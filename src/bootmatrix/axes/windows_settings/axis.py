"""Windows' settings as an axis. What any config touches is written down before the first change."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from bootmatrix.axes.cmdline import rival_of_preset
from bootmatrix.axes.interface import Axis, SlowChange, Trial, Visit
from bootmatrix.axes.windows_settings import keys
from bootmatrix.host.host import Host
from bootmatrix.host.shell import System
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows.proof import verify_windows
from bootmatrix.mitigations.windows.recipes import build_fault
from bootmatrix.mitigations.windows.settings import WindowsSettings, contradiction
from bootmatrix.targets.windows.restart import why_no_switch
from bootmatrix.targets.windows.target import Windows
from bootmatrix.util.problems import Problems
from bootmatrix.util.yamltext.nodes import Node, descend


class WindowsAxis(Axis):
    windows: WindowsSettings | None = None

    systems: ClassVar[tuple[System, ...]] = ("windows",)

    @classmethod
    def read(cls, node: Node, problems: Problems) -> Self:
        return cls(windows=keys.read_windows(descend(node, "windows"), problems))

    def contradiction(self, preset: str | None, arguments: list[str]) -> str:
        if not (given := self.windows):
            return ""
        rivals = [f"mitigations: {given.mitigations}"] * bool(given.mitigations)
        rivals += ["override"] * (given.override is not None)
        return rival_of_preset(preset, rivals) or contradiction(given) or ""

    def things_set(self) -> list[str]:
        return keys.things_set(self.windows)

    @classmethod
    def combine(cls, parts: Sequence[Self]) -> Self:
        return cls(windows=keys.merge_windows([part.windows for part in parts if part.windows]))

    def as_given(self) -> dict[str, Any]:
        return {"windows": keys.windows_as_given(self.windows)} if self.windows else {}

    def in_words(self) -> list[str]:
        return [f"Windows {self.windows}"] if self.windows else []

    def slow_change(self) -> SlowChange:
        named = self.windows.updates if self.windows else []
        return SlowChange(updates=tuple(sorted((each.kb, each.present) for each in named)))

    @classmethod
    def stage(cls, host: Host, visit: Visit, configs: Mapping[str, Self]) -> None:
        assert isinstance(visit.target, Windows)
        for name, config in configs.items():
            visit.rule_out(name, _obstacle_to(config.windows, visit.home) if config.windows else "")
        wanted = [config.windows for name, config in configs.items() if name not in visit.obstacles]
        visit.originals["windows"] = visit.target.write_down(host, wanted)

    def ask(self, trial: Trial) -> None:
        if self.windows:
            trial.request.windows, trial.boot.windows = self.windows.described(), self.windows

    def prove(self, trial: Trial, state: ObservedState) -> list[str]:
        proof = verify_windows(self.windows, trial.request.expect, state, trial.visit.home)
        trial.arrival.notes += proof.notes
        return proof.problems


def _obstacle_to(settings: WindowsSettings, home: ObservedState) -> str:
    installed = home.windows.hotfixes if home.windows else []
    obstacles = [why_no_switch(update, installed) for update in settings.updates]
    # An update changes the build, so then only the boot can tell.
    if settings.build and all(update.present == (update.kb in installed) for update in settings.updates):
        obstacles.append(build_fault(settings.build, home).rstrip("."))
    if settings.power_plan and not (home.windows and home.windows.power_plan):
        obstacles.append("the host does not tell its power plan, so that could not be restored")
    return "; ".join(filter(None, obstacles))
