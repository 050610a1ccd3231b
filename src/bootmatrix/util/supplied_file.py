"""A file on the controller that an experiment names."""

from pathlib import Path

from pydantic import BaseModel


class SuppliedFile(BaseModel):
    given: str
    path: Path
    sha256: str

    def __str__(self) -> str:
        return f"{self.path.name} ({self.sha256[:12]})"
