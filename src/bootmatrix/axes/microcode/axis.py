"""Microcode as an axis. It is loaded early, from an image that is made for the host's CPU and BIOS."""

import re
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from bootmatrix.axes.interface import Axis, Trial, Visit, as_obstacle
from bootmatrix.axes.microcode.keys import (
    Microcode,
    cpu_id,
    in_hex,
    microcode_as_given,
    read_microcode,
    source_of,
    updates_for,
)
from bootmatrix.axes.microcode.sources import Source
from bootmatrix.axes.microcode.updates import early_image
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import GIVEN_UP, HostLostError, run_with_retries
from bootmatrix.host.shell import Sections, System
from bootmatrix.mitigations.linux.cmdline import LATE_MICROCODE_MASK
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.interface import NextBoot
from bootmatrix.targets.linux.placing import place_for_loader
from bootmatrix.targets.linux.shell import script
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.problems import Problems
from bootmatrix.util.yamltext.nodes import Node, descend

NO_LOADER = "dis_ucode_ldr"
_FILE = "microcode-floors"
_FLOORS_SCRIPT = Path(__file__).with_name("floors_read")
_UPDATED_FROM = re.compile(r"microcode: (?:Updated early from:|updated early:) (0x[0-9a-f]+)")


class Floors(dict[str, int]):
    """A floor is the revision that a BIOS loads. Linux loads only newer microcode, so no boot goes lower.

    The host keeps its floors, by CPU and by the BIOS's version and date.
    """

    @classmethod
    def read(cls, sections: Sections) -> "Floors":
        rows = re.findall(r"^(0x[0-9a-f]+) (.*)$", sections["floors"], re.MULTILINE)
        return cls({key.strip(): int(revision, 16) for revision, key in rows})

    def write(self, host: Host) -> None:
        text = "\n".join(f"{revision:#x} {key}" for key, revision in self.items())
        run_with_retries(host, script("note_write", name=_FILE, text=text), "write down the BIOS's microcode")


def floor_key(state: ObservedState, bios: str) -> str:
    cpu = state.cpu
    return f"{cpu.vendor} {cpu.family} {cpu.model} {cpu.stepping} {bios}".strip()


def logged_floor(state: ObservedState) -> int | None:
    """A kernel that updated the microcode may tell from what. Silence proves nothing."""
    found = _UPDATED_FROM.search("\n".join(state.kernel_log))
    return int(found[1], 16) if found else None


def read_platform(sections: Sections) -> int | None:
    text = sections["platform"]
    return int(text, 16) if re.fullmatch("0x[0-9a-f]+", text) else None


_COMPLAINTS = ("fail", "error", "no sha256", "invalid")
_LOADED_LATE = re.compile(r"microcode: (Reload completed|load: updated on)")


def revisions_of(state: ObservedState) -> list[int]:
    return sorted({int(text, 16) for text in state.microcode if re.fullmatch("(0x)?[0-9a-fA-F]+", text)})


def microcode_problem(wanted: list[int], state: ObservedState) -> str:
    observed = revisions_of(state)
    if len(observed) == 1 and observed[0] in wanted:
        return ""
    if len(observed) > 1:
        seen = f"the CPUs differ: {in_hex(observed, ' and ')}"
    else:
        seen = f"the CPUs have {in_hex(observed) or 'none that they report'}"
    return (
        f"Microcode {in_hex(wanted)} was wanted, and {seen}. {_likely_cause(wanted, observed, state)}".strip()
    )


def _likely_cause(wanted: list[int], observed: list[int], state: ObservedState) -> str:
    about_microcode = (line for line in state.kernel_log if line.startswith("microcode:"))
    if line := next(
        (each for each in about_microcode if any(word in each.lower() for word in _COMPLAINTS)), ""
    ):
        return f"The kernel logged {line!r}."
    if _LOADED_LATE.search("\n".join(state.kernel_log)):
        return "Something on the host loaded other microcode late. Mask its service in the config's cmdline."
    if state.simulated:
        return "A guest cannot load microcode."
    if (state.kernel_config or {}).get("CONFIG_MICROCODE") == "n":
        return f"Kernel {state.kernel} was built without CONFIG_MICROCODE."
    if observed and observed[0] > max(wanted):
        return "The BIOS, or microcode built into the kernel, is newer."
    return "The kernel may lack its microcode loader, or the CPU refused the update." if observed else ""


def offer_data(host: Host, state: ObservedState, source: Source) -> dict[str, Any]:
    if host.settings.system != "linux":
        raise BootmatrixError("gets nothing: microcode on Windows comes from an update or from the BIOS")
    facts = host.run(script(_FLOORS_SCRIPT), "read the BIOS's microcode")
    floor = logged_floor(state) or Floors.read(facts).get(floor_key(state, str(state.bios_build)))
    platform = read_platform(facts)
    offered = sorted({update.revision for update in updates_for(source, state.cpu, platform, floor)})
    if not offered and updates_for(source, state.cpu, platform):
        verdict = "needs_newer_bios"
    elif not offered:
        is_foreign = all(update.vendor != state.cpu.vendor for update in source.updates)
        verdict = "other_vendor" if is_foreign else "nothing"
    else:
        verdict = "below_floor" if floor is not None and max(offered) < floor else "loadable"
    return {
        "vendor": state.cpu.vendor,
        "cpu": cpu_id(state.cpu),
        "running": [f"{revision:#x}" for revision in revisions_of(state)],
        "floor": None if floor is None else in_hex([floor]),
        "revisions": [f"{revision:#x}" for revision in offered],
        "verdict": verdict,
    }


class ReadyMicrocode(BaseModel):
    revisions: list[int] = []
    """Any of these proves it. There is more than one only if the CPU's platform is unknown."""
    early_image: str = ""
    """The path is in the boot loader's words."""
    obstacle: str = ""


class _StagedMicrocode(BaseModel):
    ready: dict[str, ReadyMicrocode] = {}
    floors: dict[str, int] = {}
    booted: ReadyMicrocode = ReadyMicrocode()


class MicrocodeAxis(Axis):
    microcode: Microcode | None = None

    @classmethod
    def read(cls, node: Node, problems: Problems) -> Self:
        return cls(microcode=read_microcode(descend(node, "microcode"), problems))

    def contradiction(self, preset: str | None, arguments: list[str]) -> str:
        if self.microcode and not self.microcode.is_the_bios and any(NO_LOADER in each for each in arguments):
            return f"{NO_LOADER} stops the kernel from loading the microcode asked for. Remove one of them."
        return ""

    def things_set(self) -> list[str]:
        return ["the microcode"] if self.microcode else []

    def as_given(self) -> dict[str, Any]:
        return {"microcode": microcode_as_given(self.microcode)} if self.microcode else {}

    def in_words(self) -> list[str]:
        return [f"microcode {self.microcode}"] if self.microcode else []

    def why_not_on(self, system: System, vendor: str) -> str:
        if self.microcode and system != "linux":
            return "only for Linux: microcode on Windows comes from an update or from the BIOS"
        return self.microcode.why_not_for(vendor) if self.microcode and vendor else ""

    @classmethod
    def fetch(cls, configs: Sequence[Self]) -> None:
        for microcode in {str(config.microcode): config.microcode for config in configs}.values():
            if microcode and not microcode.is_the_bios:
                source_of(microcode)

    @classmethod
    def stage(cls, host: Host, visit: Visit, configs: Mapping[str, Self]) -> None:
        home, bios = visit.home, str(visit.home.bios_build)
        names_by_revision: dict[str, dict[str, str]] = defaultdict(dict)
        for name, config in configs.items():
            microcode, revisions, obstacle = config.microcode, revisions_of(home), ""
            # The floor of another BIOS is learnt once that is flashed.
            keeps_bios = visit.bios_versions.get(name, bios) == bios
            if microcode:
                is_foreign = microcode.why_not_for(home.cpu.vendor)
                visit.inapplicable += [name] * bool(is_foreign)
                obstacle = is_foreign or why_under_no_bios(host, visit, microcode)
            if microcode and keeps_bios and not obstacle:
                ready = ready_microcode(host, visit, microcode, bios)
                obstacle, revisions = ready.obstacle, ready.revisions
            visit.rule_out(name, obstacle)
            if keeps_bios and not obstacle:
                names_by_revision[in_hex(revisions)].setdefault(str(microcode), name)
        for revision, names in names_by_revision.items():
            if len(names) > 1:
                listed = " and ".join(f"'{name}'" for name in names.values())
                host.say(f"the configs {listed} come to the same microcode, {revision}")

    def ask(self, trial: Trial) -> None:
        if self.microcode:
            trial.request.microcode = str(self.microcode)
            trial.boot.dropped_arguments.append(NO_LOADER)
            trial.boot.arguments += [NO_LOADER] * self.microcode.is_the_bios

    def set_up(self, trial: Trial) -> None:
        if self.microcode:
            visit = trial.visit
            ready = ready_microcode(trial.host, visit, self.microcode, _bios_of(trial))
            visit.memory(_StagedMicrocode).booted = ready
            if ready.obstacle:
                trial.end("skipped", ready.obstacle)
            else:
                trial.request.revisions = [f"{revision:#x}" for revision in ready.revisions]
                trial.boot.early_image = ready.early_image
                trial.boot.arguments += [LATE_MICROCODE_MASK] * bool(ready.early_image)

    def prove(self, trial: Trial, state: ObservedState) -> list[str]:
        wanted = trial.visit.memory(_StagedMicrocode).booted
        if not self.microcode or not (problem := microcode_problem(wanted.revisions, state)):
            return []
        if not wanted.early_image or max(revisions_of(state), default=0) > max(wanted.revisions):
            forget_floor(trial.host, trial.visit, _bios_of(trial))
        return [problem]


def _bios_of(trial: Trial) -> str:
    return trial.visit.bios_versions.get(trial.config, str(trial.visit.home.bios_build))


def why_under_no_bios(host: Host, visit: Visit, microcode: Microcode) -> str:
    """Says what keeps the microcode from this host, whatever its floor."""
    cpu = visit.home.cpu
    if not revisions_of(visit.home):
        return "the host does not report its microcode, so no revision could be proven"
    if microcode.is_the_bios or updates_for(source_of(microcode), cpu, read_platform(_facts(host))):
        return ""
    return (
        f"{microcode} has nothing for this CPU, {cpu_id(cpu)}. "
        "Choose another source, or leave the host out with `only`"
    )


def ready_microcode(host: Host, visit: Visit, microcode: Microcode, bios: str) -> ReadyMicrocode:
    """`bios` is the version that the host has now. Learning its floor may cost a test boot."""
    floor = _floor_of(host, visit, bios)
    if microcode.is_the_bios:
        return ReadyMicrocode(revisions=[floor])
    key = f"{microcode} over {floor}"
    staged = visit.memory(_StagedMicrocode).ready
    if key not in staged:
        try:
            staged[key] = _place(host, visit, microcode, floor, f"BIOS {bios}".strip())
        except BootmatrixError as error:
            staged[key] = ReadyMicrocode(obstacle=as_obstacle(error))
    return staged[key]


def _floor_of(host: Host, visit: Visit, bios: str) -> int:
    key, floors_known = floor_key(visit.home, bios), visit.memory(_StagedMicrocode).floors
    if key not in floors_known:
        floors = Floors.read(_facts(host))
        logged = logged_floor(visit.home) if bios == str(visit.home.bios_build) else None
        floor = floors.get(key) if logged is None else logged
        if floor is None:
            floor = _boot_without_loader(host, visit, bios)
        if floors.get(key) != floor:
            Floors(floors | {key: floor}).write(host)
        floors_known[key] = floor
    return floors_known[key]


def forget_floor(host: Host, visit: Visit, bios: str) -> None:
    """Drops a floor that a boot has shown to be wrong."""
    key, floors = floor_key(visit.home, bios), Floors.read(_facts(host))
    visit.memory(_StagedMicrocode).floors.pop(key, None)
    floors.pop(key, None)
    floors.write(host)


def _place(host: Host, visit: Visit, microcode: Microcode, floor: int, bios: str) -> ReadyMicrocode:
    source, cpu, platform = source_of(microcode), visit.home.cpu, read_platform(_facts(host))
    updates = updates_for(source, cpu, platform, floor)
    revisions = sorted({update.revision for update in updates})
    if not updates:
        needed = min(update.lowest_bios_revision for update in updates_for(source, cpu, platform))
        raise BootmatrixError(
            f"{microcode} needs a BIOS that loads microcode {needed:#x} or later, and {bios} loads {floor:#x}"
        )
    if revisions[-1] < floor:
        raise BootmatrixError(
            f"{microcode} has microcode {in_hex(revisions)} for this CPU, below the {floor:#x} that "
            f"{bios} loads. Only an older BIOS can go lower"
        )
    if visit.linux.kernels.running.is_unified:
        raise BootmatrixError(
            "the host boots a unified kernel image, which takes no microcode from outside. "
            "Give it an entry file with a kernel and an initramfs"
        )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "image").write_bytes(early_image(updates))
        image = place_for_loader(host, visit.linux.kernels, Path(folder, "image"), "microcode")
    return ReadyMicrocode(revisions=[each for each in revisions if each >= floor], early_image=image)


def _facts(host: Host) -> Sections:
    return run_with_retries(host, script(_FLOORS_SCRIPT), "read the BIOS's microcode")


def _boot_without_loader(host: Host, visit: Visit, bios: str) -> int:
    host.say(f"booting once with {NO_LOADER}, to learn the microcode of BIOS {bios}".strip())
    arrival = visit.target.restart(host, NextBoot(f"floor.{uuid.uuid4().hex[:8]}", [NO_LOADER]))
    if arrival.failure or arrival.state is None or not revisions_of(arrival.state):
        kind = HostLostError if arrival.recovery == GIVEN_UP else BootmatrixError
        cause = visit.home.secrets().blank(arrival.failure) or "it reported no microcode"
        raise kind(f"the boot with {NO_LOADER} failed: {cause}")
    return max(revisions_of(arrival.state))
