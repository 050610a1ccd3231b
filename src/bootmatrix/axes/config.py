"""A config is the sum of its axes. Its bases are the one list of them, in the order in which they act."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel

from bootmatrix.axes.bios.axis import BiosAxis
from bootmatrix.axes.cmdline import CmdlineAxis
from bootmatrix.axes.interface import Axis, SlowChange, Trial, Undone, Visit
from bootmatrix.axes.kernel.axis import KernelAxis
from bootmatrix.axes.microcode.axis import MicrocodeAxis
from bootmatrix.axes.runtime import RuntimeAxis
from bootmatrix.axes.vm import VmAxis
from bootmatrix.axes.windows_settings.axis import WindowsAxis
from bootmatrix.host.host import Host
from bootmatrix.host.shell import Sections, System
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.interface import Target
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Node, descend

PresetName = Literal["default", "off", "full", "single-user", "shared-host", "hypervisor"]
PRESETS: dict[str, PresetName] = {name: name for name in get_args(PresetName)}


class Share(BaseModel):
    """Says what a generated config stands for when the cost is split by mitigation."""

    kind: Literal["total", "part", "alternative"]
    """The kinds are everything off, one factor off alone, and one factor in a cheaper form."""
    factor: str = ""
    vulnerabilities: list[str] = []
    """These are the factor's vulnerabilities, by their names in sysfs."""


class Config(
    BiosAxis,
    MicrocodeAxis,
    KernelAxis,
    RuntimeAxis,
    CmdlineAxis,
    VmAxis,
    WindowsAxis,
):
    """Each method of `Axis` asks all axes here, so that no caller needs to know them."""

    preset: PresetName | None = None
    """It is None once it is resolved for a host."""
    expect: dict[str, str] = {}
    """A vulnerability's status, or a file under /sys or /proc, must hold this text."""
    only: list[str] = []
    """A host must match all these inventory patterns. Each of an experiment's `axes` can give one."""
    not_for: list[System] = []
    """The config, or a part that it was combined from, says nothing for these systems."""
    share: Share | None = None

    @classmethod
    def read(cls, node: Node, problems: Problems) -> Self:
        parts = [axis.read(node, problems) for axis in AXES]
        named = {part.systems for part in parts if len(part.systems) == 1 and part != type(part)()}
        return cls(
            **{key: value for part in parts for key, value in part},
            preset=_read_preset(descend(node, "preset"), problems),
            not_for=[each for each in get_args(System) if len(named) == 1 and (each,) not in named],
        )

    def fault(self) -> str:
        """Returns the first contradiction among its keys, or nothing."""
        return self.contradiction(self.preset, self.arguments)

    def contradiction(self, preset: str | None, arguments: list[str]) -> str:
        return next(filter(None, (axis.contradiction(self, preset, arguments) for axis in AXES)), "")

    def things_set(self) -> list[str]:
        return [
            *["the preset"] * bool(self.preset),
            *(thing for axis in AXES for thing in axis.things_set(self)),
            *(f"the status expected of {quoted(name)}" for name in self.expect),
        ]

    @classmethod
    def combine(cls, parts: Sequence[Self]) -> Self:
        return cls(
            **{key: value for axis in AXES for key, value in axis.combine(parts)},
            preset=next((part.preset for part in parts if part.preset), None),
            expect={name: text for part in parts for name, text in part.expect.items()},
            not_for=sorted({system for part in parts for system in part.not_for}),
            only=list(dict.fromkeys(pattern for part in parts for pattern in part.only)),
        )

    def as_given(self) -> dict[str, Any]:
        given = {key: value for axis in AXES for key, value in axis.as_given(self).items()}
        only = self.only[0] if len(self.only) == 1 else self.only
        own = self.model_dump(include={"preset", "share", "expect"}) | {"only": only}
        return given | {key: value for key, value in own.items() if value}

    def in_words(self) -> list[str]:
        return [
            *(words for axis in AXES for words in axis.in_words(self)),
            *(f"only {pattern}" for pattern in self.only),
            *(f"expect {name}: {text}" for name, text in self.expect.items()),
        ]

    def why_not_on(self, system: System, vendor: str = "") -> str:
        """Where its part is empty, a config would be the default under another name."""
        if reason := next(filter(None, (axis.why_not_on(self, system, vendor) for axis in AXES)), ""):
            return reason
        if system not in self.not_for:
            return ""
        return "only for Linux, since it has no `windows`" if system == "windows" else "only for Windows"

    def part_for(self, system: System) -> Self:
        """Returns it without the keys of other systems."""
        return self.model_copy(
            update={key: value for axis in AXES if system not in axis.systems for key, value in axis()}
        )

    def slow_change(self) -> SlowChange:
        change = SlowChange()
        for axis in AXES:
            change |= axis.slow_change(self)
        return change

    @classmethod
    def fetch(cls, configs: Sequence[Self]) -> None:
        for axis in AXES:
            axis.fetch(configs)

    @classmethod
    def pin(cls, configs: Sequence[Self], pins: dict[str, str], *, offline: bool = False) -> None:
        for axis in AXES:
            axis.pin(configs, pins, offline=offline)

    @classmethod
    def stage(cls, host: Host, visit: Visit, configs: Mapping[str, Self]) -> None:
        for axis in _axes_of(visit):
            axis.stage(
                host, visit, {name: each for name, each in configs.items() if name not in visit.obstacles}
            )
        for name in filter(visit.obstacles.__contains__, configs):
            host.say(f"the config '{name}' will be skipped: {visit.obstacles[name]}")

    @classmethod
    def stage_next(
        cls, host: Host, visit: Visit, now: Sequence[Self], soon: Sequence[Self], running: Sequence[Self]
    ) -> None:
        for axis in _axes_of(visit):
            axis.stage_next(host, visit, now, soon, running)

    def ask(self, trial: Trial) -> None:
        trial.request.expect = self.expect
        trial.boot.readings = self.observing_script(trial.visit)
        for axis in _axes_of(trial.visit):
            axis.ask(self, trial)

    def set_up(self, trial: Trial) -> None:
        for axis in _axes_of(trial.visit):
            if trial.outcome == "ok":
                axis.set_up(self, trial)

    @classmethod
    def observing_script(cls, visit: Visit) -> str:
        return "".join(axis.observing_script(visit) for axis in _axes_of(visit))

    @classmethod
    def observe(cls, visit: Visit, sections: Sections) -> dict[str, str]:
        return {
            label: text for axis in _axes_of(visit) for label, text in axis.observe(visit, sections).items()
        }

    def prove(self, trial: Trial, state: ObservedState) -> list[str]:
        state.settings = self.observe(trial.visit, trial.arrival.sections)
        return [problem for axis in _axes_of(trial.visit) for problem in axis.prove(self, trial, state)]

    @classmethod
    def undo(cls, host: Host, target: Target, *, may_ask: bool) -> Undone:
        parts = [axis.undo(host, target, may_ask=may_ask) for axis in reversed(AXES)]
        return Undone(
            ", ".join(part.text for part in parts if part.text), any(part.restarted for part in parts)
        )


AXES: list[type[Axis]] = [base for base in Config.__bases__ if issubclass(base, Axis)]
KEYS = ("preset", *(key for axis in AXES for key in axis.model_fields), "expect", "only")


def _axes_of(visit: Visit) -> list[type[Axis]]:
    return [axis for axis in AXES if visit.target.system in axis.systems]


def _read_preset(node: Node, problems: Problems) -> PresetName | None:
    text = (values.as_text(node, "'preset'", problems) or "").strip()
    # A tool that writes YAML 1.1 saves an unquoted `off` as `false`.
    preset = PRESETS.get("off" if text.lower() == "false" else text.lower())
    if text and not preset:
        problems.add(node.line, f"there is no preset {quoted(text)}. {suggest(text, PRESETS)}")
    return preset
