"""What is written down, on the host and on the controller, before a Windows host is changed."""

from pydantic import BaseModel

from bootmatrix.mitigations.windows.settings import RegistryValue

NOTE_FILE = "windows.json"


class OriginalUpdate(BaseModel):
    kb: str
    present: bool


class WindowsNote(BaseModel):
    """The host's deadline task reads it too."""

    build: str
    registry: list[RegistryValue]
    missing_keys: list[str] = []
    power_plan: str = ""
    """Empty if no config sets one."""
    updates: list[OriginalUpdate] = []
    token: str = ""
    """Of the boot under way."""
