"""Each mitigation that can be switched: the modes that its values ask for, and the mode that it is in."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from bootmatrix.mitigations.decode import decode_vulnerability, plain
from bootmatrix.mitigations.linux.parameters import PARAMETERS, RHEL_IBRS, VECTOR_OPT_OUTS

if TYPE_CHECKING:
    from bootmatrix.mitigations.observed import ObservedState


_KERNEL, _USER, _HOST, _GUEST, _THREAD = VECTOR_OPT_OUTS
_ALL_FOUR = (_KERNEL, _USER, _HOST, _GUEST)


@dataclass(frozen=True)
class Switch:
    parameter: str
    wording: Mapping[str, str]
    """Each mode has a pattern that finds it in `plain` text. The first that matches wins."""
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """These modes fit each value. `off` is not listed, and `auto` asks for the default."""
    opt_outs: tuple[str, ...] = _ALL_FOUR
    """It goes off when `mitigations=` opts out of all these attack vectors."""
    symbols: tuple[str, ...] = ()
    """Without one of these Kconfig symbols it is off by default. They lack their prefix."""
    log_tag: str = ""
    """The kernel's messages about it hold this text."""
    part: str = ""
    """It owns this part of the file, where it does not own the whole."""

    @cached_property
    def file(self) -> str:
        return PARAMETERS[self.parameter].vulnerability

    @property
    def subject(self) -> str:
        return f"the {self.part} part of {self.file}" if self.part else self.file


_CLEARING = {"on": "clear cpu buffers"}
_FULL = {"full": ("on",), "full,nosmt": ("on",)}
_NX_ON = dict.fromkeys(("force", "on", "1", "y", "Y"), ("on",))
_NX_OFF = dict.fromkeys(("never", "0", "n", "N"), ("off",))

SWITCHES = {
    switch.parameter: switch
    for switch in (
        Switch(
            "pti",
            {"on": r"\bpti\b"},
            {"on": ("on",)},
            (_KERNEL,),
            ("PAGE_TABLE_ISOLATION",),
            "page tables isolation",
        ),
        Switch(
            "nospectre_v1",
            # Before the swapgs barriers there was nothing to switch.
            {"off": "no swapgs barriers", "on": "swapgs barriers", "idle": "^mitigation"},
            {"": ("off",)},
            (_KERNEL,),
            ("SPECTRE_V1",),
        ),
        Switch(
            "spectre_v2",
            {
                "eibrs,retpoline": r"^\w+ enhanced (/ automatic )?ibrs \+ retpoline",
                "eibrs,lfence": r"^\w+ (enhanced (/ automatic )?|e)ibrs ?\+ ?lfence",
                "eibrs": r"^\w+ (enhanced (/ automatic )?|e)ibrs",
                "ibrs_always": r"^mitigation ibrs \(kernel and user space",
                "retpoline,ibrs_user": r"^\w+ (full )?retpoline and ibrs \(user space",
                "ibrs": r"^mitigation ibrs\b",
                "lfence": r"^\w+ (lfence|(full |minimal )?amd (asm )?retpoline)",
                "retpoline": r"^\w+ (full |minimal )?(generic )?(asm )?retpoline",
                "off": r"^vulnerable( ibpb| stibp| pbrsb| bhi|$)",
            },
            {
                "on": ("retpoline", "lfence", "ibrs", "eibrs"),
                "retpoline": ("retpoline",),
                "retpoline,generic": ("retpoline",),
                "retpoline,lfence": ("lfence",),
                "retpoline,amd": ("lfence",),
                "ibrs": ("ibrs",),
                **{value: (value,) for value in RHEL_IBRS},
                "eibrs": ("eibrs",),
                "eibrs,lfence": ("eibrs,lfence",),
                "eibrs,retpoline": ("eibrs,retpoline",),
            },
            (_KERNEL, _HOST),
            ("SPECTRE_V2", "RETPOLINE"),
            "spectre v2",
        ),
        Switch(
            "spectre_v2_user",
            # STIBP also depends on SMT, eIBRS and Retbleed, so IBPB decides wherever there is one.
            {
                "off": "ibpb disabled",
                "conditional": "ibpb conditional|^(?!.*ibpb).*stibp conditional",
                "always": "ibpb always-on|^(?!.*ibpb).*stibp forced",
                "unknown": "unprivileged ebpf|(?<!without )ibpb",
                "no microcode": "",
            },
            {
                "on": ("always",),
                "prctl": ("conditional",),
                "prctl,ibpb": ("always",),
                "seccomp": ("conditional",),
                "seccomp,ibpb": ("always",),
            },
            (_USER, _GUEST),
            ("SPECTRE_V2",),
            "user space",
            part="IBPB",
        ),
        Switch(
            "spectre_bhi",
            {
                "unaffected": "bhi not affected",
                "idle": "bhi retpoline",
                "vmexit": "bhi (vulnerable|syscall hardening) kvm sw loop",
                "off": "bhi vulnerable",
                "hardware": "bhi_dis_s",
                "loop": "bhi sw loop",
                "unknown": r"unprivileged ebpf|\bbhi\b",
                "absent": "",
            },
            {"on": ("hardware", "loop"), "vmexit": ("hardware", "vmexit")},
            (_KERNEL, _HOST),
            ("SPECTRE_BHI",),
            "bhi",
            part="BHI",
        ),
        Switch(
            "spec_store_bypass_disable",
            {"seccomp": "and seccomp", "prctl": "via prctl", "on": "bypass disabled$"},
            {"on": ("on",), "prctl": ("prctl",), "seccomp": ("seccomp",)},
            (_USER,),
            ("SSB",),
            "store bypass",
        ),
        Switch(
            "l1tf",
            # PTE inversion cannot be switched. The parameter governs only what KVM flushes.
            {
                "conditional": "conditional cache flushes",
                "always": "cache flushes",
                "off": "vmx (smt \\w+ l1d )?vulnerable",
                "idle": "",
            },
            {
                **dict.fromkeys(("flush", "flush,nosmt", "flush,nowarn", "cond"), ("conditional",)),
                **dict.fromkeys(("full", "full,force", "always"), ("always",)),
                "never": ("off",),
            },
            (_KERNEL, _HOST),
            ("L1TF",),
            part="VMX",
        ),
        Switch("mds", _CLEARING, _FULL, symbols=("MDS",)),
        Switch("tsx_async_abort", _CLEARING, _FULL, symbols=("TAA",)),
        Switch("mmio_stale_data", _CLEARING, _FULL, symbols=("MMIO_STALE_DATA",)),
        Switch(
            "reg_file_data_sampling",
            {"on": "clear register file"},
            {"on": ("on",)},
            symbols=("RFDS",),
        ),
        Switch(
            "kvm.nx_huge_pages",
            {"on": "split huge pages", "off": "kvm vulnerable", "idle": "vmx|processor vulnerable"},
            _NX_ON | _NX_OFF,
        ),
        Switch("srbds", {"on": "mitigation microcode"}, symbols=("SRBDS",)),
        Switch(
            "retbleed",
            {
                "unret or ibpb": "non-amd",
                "unret": "untrained return thunk",
                "ibpb": "mitigation ibpb",
                "eibrs": "enhanced ibrs",
                "ibrs": "mitigation ibrs",
                "stuff": "stuffing",
            },
            {"unret": ("unret", "unret or ibpb"), "ibpb": ("ibpb", "unret or ibpb"), "stuff": ("stuff",)},
            (_KERNEL, _HOST),
            ("RETBLEED", "RETHUNK"),
            "retbleed",
        ),
        Switch(
            "gather_data_sampling",
            {"locked": "locked", "no avx": "avx disabled", "on": "mitigation microcode"},
            {"force": ("on", "locked", "no avx")},
            (*_ALL_FOUR, _THREAD),
            ("GDS",),
            "gds",
        ),
        Switch(
            "spec_rstack_overflow",
            {
                "microcode": r"^\w+ microcode",
                "safe-ret": "safe ret",
                "vmexit": "on vmexit|reduced speculation",
                # On Zen 6 this is `microcode`, for as long as spectre_v2_user supplies the barrier.
                "context switch": "ibpb on context switch",
                "ibpb": "mitigation ibpb",
            },
            {
                "safe-ret": ("safe-ret",),
                "microcode": ("microcode", "context switch"),
                "ibpb": ("ibpb",),
                "ibpb-vmexit": ("vmexit",),
            },
            symbols=("SRSO",),
            log_tag="return stack overflow",
        ),
        Switch(
            "indirect_target_selection",
            {"thunks": "aligned branch", "stuff": "stuffing", "vmexit": "kvm not affected"},
            # Where guests can reach the bug too, `vmexit` falls back on the thunks.
            {"on": ("thunks",), "force": ("thunks",), "vmexit": ("vmexit", "thunks"), "stuff": ("stuff",)},
            (_KERNEL, _HOST),
            ("ITS", "RETHUNK", "RETPOLINE"),
            "its:",
        ),
        Switch(
            "tsa",
            {"user": "user/kernel boundary", "vm": "buffers vm", "on": "clear cpu buffers"},
            {"on": ("on",), "user": ("user",), "vm": ("vm",)},
            symbols=("TSA",),
            log_tag="transient scheduler",
        ),
        Switch(
            "vmscape",
            {"on": "mitigation ibpb"},
            {"ibpb": ("on",), "force": ("on",)},
            (_HOST,),
            ("VMSCAPE",),
            "vmscape",
        ),
    )
}

BUFFER_CLEARING = ("mds", "tsx_async_abort", "mmio_stale_data", "reg_file_data_sampling")
"""These share one mechanism: while one of them is on, the kernel turns the others back on."""


OFF = "off"
NO_MICROCODE = "no microcode"
ABSENT = "absent"
"""The kernel does not know the vulnerability."""
UNAFFECTED = "unaffected"
IDLE = "idle"
"""The switch has nothing to act on: TSX is off, KVM is not loaded, the hypervisor decides."""
UNKNOWN = "unknown"
"""The wording says neither on nor off."""
REWORDED = "reworded"
"""The mitigation is on, in wording that does not tell which mode."""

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
    return (
        _mode_in_words(switch.parameter, raw) or {True: REWORDED, False: OFF, None: UNKNOWN}[decoded.active]
    )


@lru_cache(maxsize=1024)
def _mode_in_words(parameter: str, raw: str) -> str | None:
    wordings = (*_COMMON_WORDING.items(), *SWITCHES[parameter].wording.items())
    return next((mode for mode, pattern in wordings if re.search(pattern, plain(raw))), None)


def is_on(mode: str) -> bool:
    return mode not in (OFF, NO_MICROCODE, ABSENT, UNAFFECTED, IDLE, UNKNOWN)
