"""The mode that a mitigation is in, read from its sysfs file."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from bootmatrix.mitigations.decode import decode_vulnerability, plain
from bootmatrix.mitigations.linux.checks.switches import Switch

if TYPE_CHECKING:
    from bootmatrix.mitigations.observed import ObservedState

OFF = "off"
NO_MICROCODE = "no microcode"
ABSENT = "absent"
"""The kernel does not know the vulnerability."""
UNAFFECTED = "unaffected"
IDLE = "idle"
"""The switch has nothing to act on: TSX is off, KVM is not loaded, the hypervisor decides."""
UNKNOWN = "unknown"
"""Wording that says neither on nor off."""
REWORDED = "reworded"
"""On, in wording that does not tell which mode."""

_COMMON_WORDING = {
    IDLE: r"^mitigation (tsx|smt) disabled|^unknown.*hypervisor",
    UNAFFECTED: "^unknown no mitigations",
    NO_MICROCODE: "^vulnerable no microcode",
}


def read_mode(switch: Switch, state: ObservedState) -> str:
    raw = state.vulnerabilities.get(switch.file)
    if raw is None:
        return ABSENT
    decoded = decode_vulnerability(switch.file, raw, state.simulated)
    if decoded.affected is False:
        # PTI can be forced on a CPU that does not need it, and then only the flag shows it.
        return "on" if switch.parameter == "pti" and "pti" in state.flags else UNAFFECTED
    if switch.file == "tsa" and not decoded.active and "no microcode" in plain(raw):
        return NO_MICROCODE
    for mode, pattern in (*_COMMON_WORDING.items(), *switch.wording.items()):
        if re.search(pattern, plain(raw)):
            return mode
    return {True: REWORDED, False: OFF, None: UNKNOWN}[decoded.active]


def is_on(mode: str) -> bool:
    return mode not in (OFF, NO_MICROCODE, ABSENT, UNAFFECTED, IDLE, UNKNOWN)
