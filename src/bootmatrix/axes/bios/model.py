"""A config's `bios`, the note that lets any controller restore a BIOS, and the errors of a change."""

import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from bootmatrix.mitigations.bios_build import BiosBuild
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.problems import Problems
from bootmatrix.util.processes import ProcessId
from bootmatrix.util.quoting import is_printable, quoted
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import NOTHING, Entry, Node, Text, is_empty
from bootmatrix.util.yamltext.values import as_line, given_fields


class BiosError(BootmatrixError):
    """The boot fails, and the host can go on to the next."""


class RefusedError(BiosError):
    """Attributes were not staged for what they are, and asking again would not help."""

    def __init__(self, text: str, names: set[str]) -> None:
        super().__init__(text)
        self.names = names
        """It is empty if the refusal names none."""


class DeclinedError(BiosError):
    def __init__(self) -> None:
        super().__init__("its change by hand was skipped")


class UnansweredError(BiosError):
    """No test boot may follow, since someone may be at work on the host."""


class FlashError(BiosError):
    """No test boot may follow, since the firmware may be damaged."""


class FlashFailedError(FlashError):
    """The flash is known to be over."""


class Bios(BaseModel):
    version: str = ""
    attributes: dict[str, str] = {}

    def __str__(self) -> str:
        settings = [f"{name}={value}" for name, value in sorted(self.attributes.items())]
        return " ".join(filter(None, [self.version, *settings]))


def read_bios(node: Node, problems: Problems) -> Bios | None:
    if isinstance(node, Text) and not is_empty(node):
        problems.add(node.line, f"'bios' must be a mapping. For a version, write {{version: {node.text}}}.")
        return None
    fields = given_fields(node, "'bios'", ("version", "attributes"), problems)
    attributes = {}
    for name, entry in values.as_entries(fields.get("attributes", NOTHING), "'attributes'", problems).items():
        if not name.strip() or "=" in name or not is_printable(name):
            problems.add(entry.key.line, f"{quoted(name)} cannot name a BIOS attribute. Write NAME: VALUE.")
        elif remedy := values.punctuation_remedy(entry, _before_colon(entry)):
            problems.add(entry.key.line, f"the BIOS attribute {quoted(name)} has no value. {remedy}")
        elif value := as_line(entry.value, f"the BIOS attribute {quoted(name)}", problems):
            attributes[name] = value
    version = as_line(fields.get("version", NOTHING), "the BIOS version", problems)
    return Bios(version=version, attributes=attributes) if version or attributes else None


def _before_colon(entry: Entry) -> list[str]:
    """With no space after its colon, YAML takes `Name:Value` for a key with no value."""
    name, colon, _ = entry.key.text.partition(":")
    return [name] if colon and is_empty(entry.value) else []


def is_version(wanted: str, reported: str) -> bool:
    """Makers put a letter before the number that their download page gives: 1.80 reports as P1.80."""
    prefix = "[a-z]?" if wanted[:1].isdigit() else ""
    return re.fullmatch(prefix + re.escape(wanted), reported, re.IGNORECASE) is not None


_NAME = re.compile(r"(.+?)(?: +v(\d+)\.(\d+))?(?: +\(?(\d\d/\d\d/\d{4})\)?)?", re.IGNORECASE)


def is_named(name: str, build: BiosBuild) -> bool:
    """A name is a version, to which a release and a date can be added, as in U30 v2.76 (02/09/2023)."""
    if is_version(name, build.version) or not (parts := _NAME.fullmatch(name)):
        return is_version(name, build.version)
    version, major, minor, date = parts.groups()
    release = f"{int(major)}.{int(minor)}" if major else ""
    is_shown = date == build.date if date else bool(build.release)
    named = BiosBuild(build.version, date or "", release)
    return is_version(version, build.version) and is_shown and named.agrees_with(build)


def is_value(wanted: str, reported: str) -> bool:
    return wanted.casefold() == reported.strip().casefold()


NOTE_FILE = "bios.json"

FlashMethod = Literal["redfish", "command", "hand"]


class Flash(BaseModel):
    """This record exists from before a flash begins until the host has booted after it."""

    method: FlashMethod
    version: str
    """It is empty while someone changes only attributes by hand."""
    started: float
    """It is in seconds since the epoch."""
    monotonic: dict[str, float] = {}
    """It holds the start on the monotonic clock of each controller that has followed it, by boot id."""
    task: str = ""
    """This is the BMC's address for the flash."""
    is_over: bool = False
    process: ProcessId | None = None
    folder: Path | None = None
    """This folder on the controller takes the command's output and exit status."""


class BiosNote(BaseModel):
    version: str
    date: str | None = None
    """It is None in a note from before dates were kept."""
    release: str = ""
    attributes: dict[str, str]
    """It holds every attribute whose original value is known, since a flash may reset any of them."""
    watched: list[str] = []
    """Configs name these attributes."""
    by_hand: dict[str, str] = {}
    """It holds what a person has said that they set."""
    staged_in: str = ""
    """Attributes were last staged in this boot. Only a reboot shows what became of them."""
    flash: Flash | None = None
    was_flashed: bool = False
    flash_failed: bool = False

    @property
    def original(self) -> BiosBuild:
        return BiosBuild(self.version, self.date or "", self.release)
