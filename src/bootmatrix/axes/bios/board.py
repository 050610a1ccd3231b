"""A host's firmware as it is now, beside the note of how it was."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from bootmatrix.axes.bios import flashing
from bootmatrix.axes.bios.attributes import read_attributes
from bootmatrix.axes.bios.model import NOTE_FILE, Bios, BiosNote, Flash, is_named, is_value
from bootmatrix.axes.bios.updates import Image
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import read_boot_identity, reboot, run_with_retries
from bootmatrix.mitigations.bios_build import BiosBuild, release_of
from bootmatrix.mitigations.differences import UNCHANGED
from bootmatrix.targets.interface import Target
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.waiting import waiting

_PAUSES = (5, 15, 40)


class Board:
    def __init__(self, host: Host, target: Target) -> None:
        """The host must be claimed."""
        self.host, self._target = host, target
        written = self._read()
        self.has_note = bool(written)
        self.note = BiosNote(version=self.build.version, attributes={})
        try:
            if written:
                self.note = BiosNote.model_validate_json(written)
        except ValidationError as error:
            raise BootmatrixError(
                f"{NOTE_FILE} in bootmatrix's folder on the host, which tells its original BIOS, is damaged. "
                "Set the BIOS back by the sweep's host.json, and delete the file"
            ) from error
        # The controller learns how to follow a flash when the host may be past being told.
        marked = flashing.marked_flash(host.name)
        if marked and self.note.flash and marked.started == self.note.flash.started:
            self.note.flash = marked
        may_differ = self.note.was_flashed or (self.note.flash and self.note.flash.version)
        if not (self.note.original.is_family and may_differ):
            self._date_note()

    def is_original(self, version: str) -> bool:
        return not version or is_named(version, self.note.original)

    def has(self, version: str) -> bool:
        """A name that fits the original means that very BIOS, though it may fit others too."""
        if not self.is_original(version):
            return is_named(version, self.build)
        original = self.note.original
        if self.note.date is None or (original.date and not self.build.date):
            return False
        return original.agrees_with(self.build)

    def image_of(self, version: str) -> Image:
        if self.is_original(version):
            listed = (each.version for each in self.host.settings.bios.images)
            version = max(filter(self.is_original, listed), key=len, default=self.note.original.name)
        return flashing.checked_image(self.host.settings, version)

    def look(self) -> None:
        before = self.build
        self._read()
        # Only a change under the original's image can show which BIOS an undated note means.
        flash = self.note.flash
        if flash and flash.version and self.is_original(flash.version) and self.build != before:
            self._date_note()

    def _date_note(self) -> None:
        if self.note.date is None and self.build.version == self.note.version:
            self.note.date, self.note.release = self.build.date, self.build.release

    def _read(self) -> str:
        """Returns the note as the host has it."""
        text = self.host.script("boot_identity") + self.host.script(Path(__file__).with_name("bios_read"))
        sections = run_with_retries(self._patient_host, text, "read the BIOS")
        self.boot_id = read_boot_identity(sections).boot_id
        release = release_of(*sections["bios_release"].partition(".")[::2])
        self.build = BiosBuild(sections["bios_version"], sections["bios_date"], release)
        return sections["bios_note"]

    def save(self) -> None:
        self._write(self.note.model_dump_json())

    def forget(self) -> None:
        self._write("")

    def set_flash(self, flash: Flash | None) -> None:
        """Writes in such an order that no mark outlasts the note that would lead to its removal."""
        if flash is None:
            flashing.unmark(self.host.name)
        self.note.flash = flash
        self.save()
        if flash:
            flashing.mark(self.host.name, flash)

    def go_home(self) -> bool:
        rebooted = self._target.go_home(self._patient_host)
        self.look()
        return rebooted

    def reboot(self) -> None:
        if not self.go_home():
            reboot(self._patient_host, self.boot_id)
            self.look()

    def attributes(self) -> "Attributes":
        return Attributes(self.note, read_attributes(self.host), self.host.settings.sets_bios_by_hand)

    @waiting("for its BMC to show the BIOS attributes")
    def attributes_once(self, is_expected: Callable[["Attributes"], object]) -> "Attributes":
        """A BMC learns the new values from the firmware, and can lag behind the boot."""
        now = self.attributes()
        for pause in _PAUSES if self.host.settings.bios_bmc else ():
            if not is_expected(now):
                time.sleep(pause)
                now = self.attributes()
        return now

    @property
    def _patient_host(self) -> Host:
        is_marked = flashing.marked_flash(self.host.name)
        return flashing.allowing_for_a_flash(self.host) if is_marked else self.host

    def _write(self, text: str) -> None:
        run_with_retries(
            self.host, self.host.script("note_write", name=NOTE_FILE, text=text), "write down the BIOS"
        )
        self.has_note = bool(text)


class Attributes:
    """Holds one reading. What a host that is set by hand cannot show is taken on the person's word."""

    def __init__(self, note: BiosNote, readable: dict[str, str], is_set_by_hand: bool) -> None:
        self._note, self.readable = note, readable
        told = {name: note.by_hand.get(name, self._original(name)) for name in note.watched}
        self.present = (told if is_set_by_hand else {}) | readable

    @property
    def watched(self) -> dict[str, str]:
        return {name: self.present[name] for name in self._note.watched if name in self.present}

    @property
    def reset_by_flash(self) -> dict[str, str]:
        """Returns the originals of the attributes that no config names, and that differ all the same."""
        return {
            name: value
            for name, value in self._note.attributes.items()
            if self._note.was_flashed
            and name not in self._note.watched
            and self.readable.get(name, value) != value
        }

    def wanted_by(self, bios: Bios) -> dict[str, str]:
        return {name: self._original(name) for name in self.watched} | bios.attributes

    def changes_for(self, bios: Bios) -> dict[str, str]:
        return {
            name: value
            for name, value in self.wanted_by(bios).items()
            if name not in self.present or not is_value(value, self.present[name])
        }

    def _original(self, name: str) -> str:
        return self._note.attributes.get(name, UNCHANGED)


@dataclass(frozen=True)
class BiosProof:
    problems: list[str]
    attributes: dict[str, str]
    """The record keeps the attributes that configs name, and those that a flash left changed."""
    unproven: list[str]


def prove_bios(board: Board, wanted: Bios) -> BiosProof:
    problems = []
    if not board.has(wanted.version):
        version = board.note.original if board.is_original(wanted.version) else wanted.version
        problems.append(f"The BIOS is {str(board.build) or 'not reported'}, and {version} was wanted.")
    if not (board.note.watched or (board.note.was_flashed and board.note.attributes)):
        return BiosProof(problems, {}, [])
    now = board.attributes_once(lambda now: not now.changes_for(wanted))
    problems += [
        f"The BIOS attribute {name} is {now.present.get(name, 'missing')}, and {value} was wanted."
        for name, value in now.changes_for(wanted).items()
    ]
    changed = {name: now.readable[name] for name in now.reset_by_flash}
    return BiosProof(
        problems, now.watched | changed, [name for name in wanted.attributes if name not in now.readable]
    )
