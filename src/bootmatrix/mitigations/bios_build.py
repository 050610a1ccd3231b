"""What tells one BIOS from another."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class BiosBuild:
    version: str
    date: str = ""
    """It is as SMBIOS has it, such as 02/09/2023."""
    release: str = ""
    """It is SMBIOS's major and minor number, which Linux shows only from 5.8 on."""

    @property
    def is_family(self) -> bool:
        """HPE gives every BIOS of a model one version, such as U30."""
        return re.fullmatch(r"[A-Z]\d\d", self.version) is not None

    @property
    def name(self) -> str:
        """Returns the version, with more only where that says too little."""
        return str(self) if self.is_family else self.version

    def __str__(self) -> str:
        major, _, minor = self.release.partition(".")
        release = f" v{major}.{minor:0>2}" if self.release and self.is_family else ""
        return self.version + release + f" ({self.date})" * bool(self.date)

    def agrees_with(self, other: "BiosBuild") -> bool:
        """What only one of them knows is no difference."""
        pairs = (self.date, other.date), (self.release, other.release)
        return self.version == other.version and all(a == b for a, b in pairs if a and b)


def release_of(major: str, minor: str) -> str:
    """SMBIOS has 255 for a BIOS that does not use these numbers."""
    return f"{major}.{minor}" if major.isdecimal() and minor.isdecimal() and major != "255" else ""
