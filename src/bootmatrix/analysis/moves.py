"""Which mitigations a config moved, going by what its boots observed."""

from bootmatrix.mitigations.differences import same_status
from bootmatrix.mitigations.linux.switches import SWITCHES, read_mode
from bootmatrix.mitigations.observed import ObservedState

_SRSO = SWITCHES["spec_rstack_overflow"]
_SRSO_ONE_SETTING = {"microcode", "context switch"}
"""Between these two modes, only spectre_v2_user has moved."""

Move = tuple[str, str]
"""A vulnerability, and the part of it where several switches share its status."""


def moves(state: ObservedState, baseline: ObservedState) -> set[Move]:
    found = set()
    for name in state.vulnerabilities.keys() & baseline.vulnerabilities.keys():
        if same_status(name, state, baseline):
            continue
        if name == _SRSO.file and {read_mode(_SRSO, state), read_mode(_SRSO, baseline)} == _SRSO_ONE_SETTING:
            continue
        switches = (switch for switch in SWITCHES.values() if switch.file == name)
        parts = {one.part for one in switches if read_mode(one, state) != read_mode(one, baseline)}
        found |= {(name, part) for part in parts or {"other"}}
    return found


def changed_words(name: str, state: ObservedState, baseline: ObservedState) -> str:
    """Returns words like `from "Mitigation: IBRS" to "Mitigation: Retpolines"`, less the shared fields."""
    before, after = (side.vulnerabilities.get(name, "not reported").split("; ") for side in (baseline, state))
    old, new = (
        "; ".join([field for field in ours if field not in theirs] or ours)
        for ours, theirs in ((before, after), (after, before))
    )
    return f'from "{old}" to "{new}"'
