"""Windows' settings as an axis. What any config touches is written down before the first change."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from bootmatrix.axes.cmdline import rival_of_preset
from bootmatrix.axes.interface import Axis, SlowChange, Trial, Visit
from bootmatrix.axes.windows_settings import keys
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.remote.scripts import run_script
from bootmatrix.host.shell import System
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows import switches
from bootmatrix.mitigations.windows.proof import verify_windows
from bootmatrix.mitigations.windows.recipes import build_fault, registry_for
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.targets.windows import dead_man, registry, updates
from bootmatrix.targets.windows.note import OriginalUpdate, WindowsNote
from bootmatrix.targets.windows.restart import HELD_OFF, look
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
        return rival_of_preset(preset, rivals) or switches.contradiction(given) or ""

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
        wanted = {name: config.windows for name, config in configs.items() if name not in visit.obstacles}
        visit.target.original = visit.originals["windows"] = _write_down(host, wanted, visit.home)

    def ask(self, trial: Trial) -> None:
        if self.windows:
            trial.request.windows, trial.boot.windows = self.windows.described(), self.windows

    def prove(self, trial: Trial, state: ObservedState) -> list[str]:
        proof = verify_windows(self.windows, trial.request.expect, state, trial.visit.home)
        trial.arrival.notes += proof.notes
        return proof.problems


def _obstacle_to(settings: WindowsSettings, home: ObservedState) -> str:
    installed = home.windows.hotfixes if home.windows else []
    obstacles = [updates.why_no_switch(update, installed) for update in settings.updates]
    # An update changes the build, so then only the boot can tell.
    if settings.build and all(update.present == (update.kb in installed) for update in settings.updates):
        obstacles.append(build_fault(settings.build, home).rstrip("."))
    if settings.power_plan and not (home.windows and home.windows.power_plan):
        obstacles.append("the host does not tell its power plan, so that could not be restored")
    return "; ".join(filter(None, obstacles))


def _write_down(host: Host, wanted: Mapping[str, WindowsSettings | None], home: ObservedState) -> WindowsNote:
    """The host gets its deadline task and the updates' files now, and the note with its first change."""
    given = [settings for settings in wanted.values() if settings]
    touched = [*HELD_OFF, *(value for settings in wanted.values() for value in registry_for(settings, home))]
    now = look(host, list(registry.by_place(touched).values()))
    named = [update for settings in given for update in settings.updates]
    for update in {each.kb: each for each in named if each.present != (each.kb in now.hotfixes)}.values():
        updates.upload(host, update)
    installing = dead_man.install_script(host.settings.dead_man_seconds)
    run_script(host.shell, installing, SCRIPT_SECONDS, "install the deadline task")
    return WindowsNote(
        build=now.build,
        registry=list(now.values.values()),
        missing_keys=sorted(set(now.sections["missing_keys"].splitlines())),
        power_plan=now.power_plan if any(settings.power_plan for settings in given) else "",
        updates=[
            OriginalUpdate(kb=kb, present=kb in now.hotfixes) for kb in sorted({each.kb for each in named})
        ],
    )
