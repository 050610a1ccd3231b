"""The BIOS as an axis. No reset undoes a change of it, so the original is written on the host first."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any, ClassVar, Self

from pydantic import BaseModel

from bootmatrix.axes.bios.attributes import read_attributes, unknown_attributes
from bootmatrix.axes.bios.board import Board, prove_bios
from bootmatrix.axes.bios.change import finish_begun, reach, restore_bios
from bootmatrix.axes.bios.dell_jobs import require_no_job
from bootmatrix.axes.bios.flashing import updater_for
from bootmatrix.axes.bios.model import (
    Bios,
    BiosError,
    DeclinedError,
    FlashError,
    UnansweredError,
    read_bios,
)
from bootmatrix.axes.interface import Axis, SlowChange, Trial, Undone, Visit
from bootmatrix.host.host import Host
from bootmatrix.host.shell import System
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.interface import Target
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.yamltext.nodes import Node, descend


class _Declined(BaseModel):
    changes: list[Bios] = []
    """These changes by hand were skipped, and are not asked for again."""


class BiosAxis(Axis):
    bios: Bios | None = None

    systems: ClassVar[tuple[System, ...]] = ("linux", "windows")

    @classmethod
    def read(cls, node: Node, problems: Problems) -> Self:
        return cls(bios=read_bios(descend(node, "bios"), problems))

    def things_set(self) -> list[str]:
        attributes = (f"the BIOS attribute {quoted(name)}" for name in self._bios.attributes)
        return [*["the BIOS version"] * bool(self._bios.version), *attributes]

    @classmethod
    def combine(cls, parts: Sequence[Self]) -> Self:
        given = [part.bios for part in parts if part.bios]
        version = next((each.version for each in given if each.version), "")
        attributes = {name: value for each in given for name, value in each.attributes.items()}
        return cls(bios=Bios(version=version, attributes=attributes) if given else None)

    def as_given(self) -> dict[str, Any]:
        return {"bios": self.bios.model_dump(exclude_defaults=True)} if self.bios else {}

    def in_words(self) -> list[str]:
        return [f"BIOS {self.bios}"] if self.bios else []

    def slow_change(self) -> SlowChange:
        return SlowChange(flash=self._bios.version, by_hand=str(Bios(attributes=self._bios.attributes)))

    @classmethod
    def stage(cls, host: Host, visit: Visit, configs: Mapping[str, Self]) -> None:
        board = Board(host, visit.target)
        if not (board.has_note or any(config.bios for config in configs.values())):
            return
        finish_begun(board)
        require_no_job(host)
        wanted = {name: config._bios for name, config in configs.items()}
        visit.originals["bios"] = write_down(board, wanted)
        visit.home.bios, visit.home.bios_date, visit.home.bios_release = astuple(board.build)
        visit.home.bios_attributes = board.attributes().watched if board.note.watched else {}
        for name, bios in wanted.items():
            is_present = board.has(bios.version)
            # Any other BIOS is known only once it has been flashed.
            visit.bios_versions[name] = str(board.build) if is_present else ""
            # With the present version first and the original last, the host is flashed least.
            visit.order[name] = 2 * (not is_present) + board.is_original(bios.version)
        for name, obstacle in obstacles(board, wanted).items():
            visit.rule_out(name, obstacle)
            del wanted[name]
        if flashes := flashes_ahead(board, wanted):
            times = f"{flashes} time{'s' * (flashes > 1)}"
            host.say(f"its BIOS is {board.build.name}, and will be flashed {times}")

    def ask(self, trial: Trial) -> None:
        trial.request.bios, trial.request.bios_attributes = self._bios.version, self._bios.attributes

    def set_up(self, trial: Trial) -> None:
        host, visit = trial.host, trial.visit
        if not visit.bios_versions:
            return
        change = self._bios if host.settings.sets_bios_by_hand else Bios(version=self._bios.version)
        declined = visit.memory(_Declined).changes
        try:
            if change in declined:
                raise DeclinedError
            board = Board(host, visit.target)
            reach(board, self._bios)
            visit.bios_versions[trial.config] = str(board.build)
        except DeclinedError as error:
            declined += [change] * (change not in declined)
            trial.end("skipped", str(error))
        except BiosError as error:
            trial.end("failed", str(error))
            if isinstance(error, FlashError | UnansweredError):
                visit.is_attended = not isinstance(error, UnansweredError)
                trial.arrival.unsafe = str(error)

    def prove(self, trial: Trial, state: ObservedState) -> list[str]:
        if not trial.visit.bios_versions:
            return []
        try:
            proof = prove_bios(Board(trial.host, trial.visit.target), self._bios)
        except BiosError as error:
            return [f"The BIOS could not be read back: {error}."]
        state.bios_attributes, trial.unproven = proof.attributes, proof.unproven
        return proof.problems

    @classmethod
    def undo(cls, host: Host, target: Target, *, may_ask: bool) -> Undone:
        board = Board(host, target)
        if not board.has_note:
            return Undone()
        boot_id = board.boot_id
        try:
            kept = restore_bios(board, may_ask=may_ask)
        except BiosError:
            # A flash begins only at home, so this never reboots a host in one.
            target.go_home(host)
            raise
        but = f", but for the attributes {', '.join(kept)}" if kept else ""
        return Undone(f"with its original BIOS, {board.build.name}{but}", restarted=board.boot_id != boot_id)

    @property
    def _bios(self) -> Bios:
        return self.bios or Bios()


def write_down(board: Board, wanted: Mapping[str, Bios]) -> Bios:
    """Returns the original. A note that a dead sweep left is older, and so is kept."""
    note, settings = board.note, board.host.settings
    note.watched = sorted({*note.watched, *(name for bios in wanted.values() for name in bios.attributes)})
    if not board.has_note:
        usual = settings.bios.usual_attributes if settings.sets_bios_by_hand else {}
        note.attributes = usual | read_attributes(board.host)
    board.save()
    known = {name: note.attributes[name] for name in note.watched if name in note.attributes}
    return Bios(version=note.original.name, attributes=known)


def obstacles(board: Board, wanted: Mapping[str, Bios]) -> dict[str, str]:
    """Returns the obstacles by config. Another version's attributes can be checked only once flashed."""
    names_any = any(bios.attributes for bios in wanted.values())
    present = board.attributes().present if names_any else {}
    versions = {bios.version for bios in wanted.values()}
    no_flash = {version: _why_no_flash(board, version) for version in versions}
    found = {
        name: unknown_attributes(bios.attributes, present, board.build.name)
        if board.has(bios.version)
        else no_flash[bios.version]
        for name, bios in wanted.items()
    }
    return {name: obstacle for name, obstacle in found.items() if obstacle}


def flashes_ahead(board: Board, wanted: Mapping[str, Bios]) -> int:
    """Counts the flashes, with the present version first and the original last."""
    versions = {bios.version for bios in wanted.values()}
    others = [version for version in versions if not board.has(version) and not board.is_original(version)]
    return len(others) + bool(others or not board.has(""))


def _why_no_flash(board: Board, version: str) -> str:
    if board.has(version):
        return ""
    if not board.build.version:
        return "the host does not report its BIOS version, so a flash could not be proven"
    for needed, purpose in ((version, ""), ("", "to restore the host, ")):
        try:
            updater_for(board.host.settings, board.image_of(needed))
        except BiosError as error:
            return f"{purpose}{error}"
    return ""
