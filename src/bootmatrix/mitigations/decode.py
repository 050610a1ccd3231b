"""The meaning of the text in /sys/devices/system/cpu/vulnerabilities, as sysfs or lscpu words it.

The status lines of `state.windows` follow that wording, and add to it where Windows has a state of its own.
"""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any, Literal

KNOWN_VULNERABILITIES = (
    "gather_data_sampling",
    "ghostwrite",
    "indirect_target_selection",
    "itlb_multihit",
    "l1tf",
    "mds",
    "meltdown",
    "mmio_stale_data",
    "old_microcode",
    "reg_file_data_sampling",
    "retbleed",
    "spec_rstack_overflow",
    "spec_store_bypass",
    "spectre_v1",
    "spectre_v2",
    "srbds",
    "tsa",
    "tsx_async_abort",
    "vmscape",
)

Smt = Literal["vulnerable", "disabled", "mitigated", "unknown"]

_SMT: dict[str, Smt] = {
    "vulnerable": "vulnerable",
    "disabled": "disabled",
    "mitigated": "mitigated",
    "enabled with stibp protection": "mitigated",
    "host state unknown": "unknown",
}
_SMT_PART = re.compile(rf"\bsmt ({'|'.join(_SMT)})")

# The patterns below are matched against `plain` text.
_NOTHING_RUNS = re.compile(r"mitigation ((tsx|vmx|smt) disabled|vmx unsupported|vulnerable)")
_INCOMPLETE = re.compile(r"vulnerable|(?<!avx disabled )no microcode")
_RUNS_THOUGH_VULNERABLE = re.compile(
    r"attempted|safe ret|retpoline|lfence|ibrs|return thunk"
    r"|ibpb (conditional|always-on)|stibp (conditional|always-on|forced)"
)
_SWITCHED_OFF = re.compile(
    r"(processor )?vulnerable($| no microcode| (ibpb|stibp|pbrsb|bhi)\b| .*no swapgs"
    r"| not enabled| disabled by policy| no (windows|hardware) support)"
)


@dataclass(frozen=True)
class Vulnerability:
    """Each field is None where the text cannot tell."""

    raw: str
    affected: bool | None
    active: bool | None
    """Mitigation code is running, and costs time."""
    protected: bool | None
    """The kernel reports the mitigation as complete, or as not needed. SMT is left aside."""
    smt: Smt | None = None


# A sweep reads the same few texts in every boot.
@lru_cache(maxsize=1024)
def plain(text: str) -> str:
    """Returns lower case without `:`, `;` or `,`, which lscpu and each kernel place differently."""
    return " ".join(re.sub(r"[:;,]", " ", text.lower()).split())


@lru_cache(maxsize=1024)
def decode_vulnerability(name: str, raw: str, in_guest: bool = False) -> Vulnerability:
    # The Phoronix Test Suite writes "Mitigation of".
    text = plain(raw).removeprefix("kvm ").replace("mitigation of ", "mitigation ")
    if name == "tsa" and "attempted no microcode" in text:
        # Unlike for MDS, the kernel makes this attempt only under a hypervisor.
        return Vulnerability(raw, True, in_guest, False)
    smt = _SMT_PART.search(text)
    if not text.startswith("mitigation smt disabled"):
        text = plain(_SMT_PART.sub("", text))
    return Vulnerability(raw, *_judge(name, text), smt=_SMT[smt[1]] if smt else None)


def decode_statuses(statuses: Mapping[str, str], in_guest: bool) -> dict[str, dict[str, Any]]:
    """Returns the `vulnerabilities` of `state`, `survey` and `mitigation_facts`."""
    return {name: asdict(decode_vulnerability(name, raw, in_guest)) for name, raw in statuses.items()}


def _judge(name: str, text: str) -> tuple[bool | None, bool | None, bool | None]:
    if text.startswith("not affected"):
        return False, text.startswith("not affected running anyway"), True
    if text.startswith("mitigation") and " bhi off " in text:
        # Windows does not say whether the CPU needs that part.
        return True, True, None
    if text.startswith("mitigation"):
        # Later kernels call this same SRSO state "Vulnerable: Microcode, no safe RET".
        microcode_only = name == "spec_rstack_overflow" and text == "mitigation microcode"
        return True, not _NOTHING_RUNS.match(text), not (microcode_only or _INCOMPLETE.search(text))
    if text.startswith(("vulnerable", "processor vulnerable")):
        if _RUNS_THOUGH_VULNERABLE.search(text.replace("pbrsb-eibrs", "pbrsb")):
            return True, True, False
        return True, False if _SWITCHED_OFF.match(text) else None, False
    if text.startswith("unknown no mitigations"):
        return None, False, None
    if text.startswith("unknown running anyway"):
        return None, True, True
    if text == "affected mitigation not reported":
        return True, None, None
    return None, None, None
