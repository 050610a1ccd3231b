"""What protects a host in one boot. "Protected" alone is too coarse: it still holds with IBPB off."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bootmatrix.mitigations.decode import Vulnerability, decode_vulnerability, plain
from bootmatrix.mitigations.linux.switches import (
    ABSENT,
    IDLE,
    NO_MICROCODE,
    OFF,
    SWITCHES,
    UNKNOWN,
    read_mode,
)
from bootmatrix.mitigations.observed import ObservedState, WindowsState
from bootmatrix.mitigations.windows.settings import AMD, BITS

NO_SMT = "nosmt"
WINDOWS_GUARDS = ("vbs", "hvci", "defender")
OTHER_NAMES = (NO_SMT, *WINDOWS_GUARDS)
"""What can be required beside the vulnerabilities."""

STATUS, SMT = "status", "SMT"
PROTECTED = 2
"""The level of a status that is. Below it are a mitigation that is incomplete, and none."""

_FULL = 3
_NONE = dict.fromkeys((OFF, NO_MICROCODE, ABSENT, UNKNOWN), 0)
_NARROWER_MODES = {
    "spectre_v2_user": {"conditional": 1},
    "spectre_bhi": {"vmexit": 1},
    "spec_store_bypass_disable": {"prctl": 1, "seccomp": 2},
    "spec_rstack_overflow": {"microcode": 1, "vmexit": 2},
    "indirect_target_selection": {"vmexit": 1},
    "tsa": {"user": 1, "vm": 1},
    "l1tf": {"conditional": 1},
}
_STIBP = {"disabled": 0, "conditional": 1}
_CROSS_THREAD = ("l1tf", "mds", "tsx_async_abort", "mmio_stale_data")


class Guard(NamedTuple):
    name: str
    """What `--require` calls it."""
    aspect: str


class Reading(NamedTuple):
    level: int
    """More is safer. Levels compare only within one guard."""
    text: str


def guards(state: ObservedState) -> dict[Guard, Reading]:
    found = {Guard(NO_SMT, STATUS): _switch(None if state.smt_active is None else not state.smt_active)}
    for name, raw in state.vulnerabilities.items():
        status = decode_vulnerability(name, raw, state.simulated)
        levels = _levels(name, status, state)
        found |= {Guard(name, aspect): Reading(level, raw) for aspect, level in levels}
    return found | dict(_of_windows(state.windows, state.cpu.vendor) if state.windows else ())


def _levels(name: str, status: Vulnerability, state: ObservedState) -> Iterator[tuple[str, int]]:
    yield STATUS, PROTECTED if status.protected else int(bool(status.active))
    yield SMT, int(not _is_open_to_siblings(name, status, state))
    if name == "meltdown":
        # It can be forced on a CPU that is called immune, and then the status alone does not show it.
        yield "page-table isolation", int(bool(status.active) or "pti" in state.flags)
    if state.windows:
        return
    for parameter, narrower in _NARROWER_MODES.items():
        switch = SWITCHES[parameter]
        if switch.file == name:
            mode = read_mode(switch, state)
            # KVM's part of L1TF comes and goes with its module. Until then, the default is what it would get.
            idle = {IDLE: narrower["conditional"]} if name == "l1tf" else {}
            yield switch.part or "mode", (_NONE | idle | narrower).get(mode, _FULL)
    if name == "spectre_v2":
        stibp = re.search(r"stibp (\S+)", plain(status.raw))
        yield "STIBP", _STIBP.get(stibp[1], _FULL) if stibp and state.smt_active is not False else _FULL


def _is_open_to_siblings(name: str, status: Vulnerability, state: ObservedState) -> bool:
    if status.affected is False or state.smt_active is False:
        return status.smt == "unknown"
    if status.smt:
        return status.smt in ("vulnerable", "unknown")
    # Windows never says, and Linux not always.
    return name in _CROSS_THREAD and "tsx disabled" not in plain(status.raw)


def _of_windows(windows: WindowsState, vendor: str) -> Iterator[tuple[Guard, Reading]]:
    for name in WINDOWS_GUARDS:
        yield Guard(name, STATUS), _switch(getattr(windows, name))
    # Only the registry shows these two.
    if windows.disable_tsx:
        yield Guard("tsx_async_abort", "DisableTsx"), Reading(1, "set")
    if vendor == AMD and (windows.override or 0) & BITS["user_to_kernel"].value:
        yield Guard("spectre_v2", "user_to_kernel"), Reading(1, "set")


def _switch(holds: bool | None) -> Reading:
    return Reading(PROTECTED * bool(holds), {True: "on", False: "off", None: "unknown"}[holds])
