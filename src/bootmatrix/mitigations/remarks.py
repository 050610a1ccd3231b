"""What the checks of a boot can say, and the check of `expect`, which is alike on every system."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from bootmatrix.mitigations.decode import plain


@dataclass(frozen=True)
class Problem:
    """The boot is rejected."""

    text: str


@dataclass(frozen=True)
class Note:
    """The boot stands, but a reader of its numbers should know this."""

    text: str


Remark = Problem | Note


def no_effect(argument: str, reason: str) -> Note:
    return Note(f"{argument} has no effect here: {reason}.")


@dataclass(frozen=True)
class Proof:
    problems: list[str] = field(default_factory=list)
    """Any of these rejects the boot. Each is one or more whole sentences."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, remarks: list[Remark]) -> "Proof":
        return cls(
            problems=list(dict.fromkeys(each.text for each in remarks if isinstance(each, Problem))),
            notes=list(dict.fromkeys(each.text for each in remarks if isinstance(each, Note))),
        )


_VERDICTS = ("vulnerable", "not affected", "mitigation")


def holds(status: str, expected: str) -> bool:
    status, expected = plain(status), plain(expected)
    if expected.startswith(_VERDICTS):
        # Otherwise "Vulnerable" would be found in "Mitigation: Clear CPU buffers; SMT vulnerable".
        return re.sub("^(kvm|processor) ", "", status).startswith(expected)
    # "retpoline" is found in "Retpolines", but "IBRS" is not in "IBRS_FW" or "PBRSB-eIBRS".
    return re.search(rf"(?<![\w-]){re.escape(expected)}(?!_)", status) is not None


def check_expected(expect: dict[str, str], statuses: dict[str, str], if_absent: str) -> Iterator[Problem]:
    """`if_absent` ends the sentence about a vulnerability that has no status. Files are checked elsewhere."""
    for name, expected in expect.items():
        opening = f"The config expects {expected!r} of {name}"
        if name not in statuses and not name.startswith("/"):
            yield Problem(f"{opening}, {if_absent}")
        elif name in statuses and not holds(statuses[name], expected):
            yield Problem(f"{opening}, but {name} reads {statuses[name].strip()!r}.")
