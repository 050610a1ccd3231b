"""What can be wrong with a host before a sweep."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from bootmatrix.util.errors import BootmatrixError

Overridable = Literal[
    "grubenv",
    "one_shot",
    "menu",
    "pending_boot",
    "boot_space",
    "encryption",
    "logged_in",
    "busy",
    "install",
    "key",
]
Check = Overridable | Literal["connection", "privilege", "controller", "claim", "loader", "entry", "config"]


@dataclass(frozen=True)
class Finding:
    check: Check
    problem: str
    remedy: str

    def __str__(self) -> str:
        can_be_ignored = self.check in get_args(Overridable)
        override = f" To go on regardless, add {self.check} to the host's bootmatrix_ignore." * can_be_ignored
        return f"{self.problem}. {self.remedy}{override}"


class NotReadyError(BootmatrixError):
    def __init__(self, findings: list[Finding]) -> None:
        self.findings = findings
        lines = [str(finding) for finding in findings]
        several = "".join(f"\n  - {line}" for line in lines)
        super().__init__(f"not ready: {lines[0]}" if len(lines) == 1 else f"not ready:{several}")


def logged_in(people: Iterable[str]) -> list[Finding]:
    remedy = "A sweep would end their work, and their work would disturb it. Ask them to log out."
    names = ", ".join(dict.fromkeys(people))
    return [Finding("logged_in", f"someone is logged in: {names}", remedy)] if names else []
