"""What is written on a host before its BIOS is changed, so that any controller can restore it."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from bootmatrix.util.processes import ProcessId

NOTE_FILE = "bios.json"

FlashMethod = Literal["redfish", "command", "hand"]


class Flash(BaseModel):
    """From before a flash begins until the host has booted after it."""

    method: FlashMethod
    version: str
    """Empty while someone changes only attributes by hand."""
    started: float
    """In seconds since the epoch."""
    monotonic: dict[str, float] = {}
    """The same on the monotonic clock of each controller that has followed it, by its boot id."""
    task: str = ""
    """The BMC's address for it."""
    is_over: bool = False
    process: ProcessId | None = None
    folder: Path | None = None
    """On the controller, for the command's output and exit status."""


class BiosNote(BaseModel):
    version: str
    attributes: dict[str, str]
    """All whose original value is known, since a flash may reset any of them."""
    watched: list[str] = []
    """The attributes that configs name."""
    by_hand: dict[str, str] = {}
    """What a person has said that they set."""
    staged_in: str = ""
    """The boot in which attributes were last staged. Only a reboot shows what became of them."""
    flash: Flash | None = None
    was_flashed: bool = False
    flash_failed: bool = False
