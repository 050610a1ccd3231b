"""The fact behind each label that Get-SpeculationControlSettings prints, as a property or in a sentence."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from bootmatrix.mitigations.windows.statuses import SpeculationFacts, Verdict
from bootmatrix.util.errors import InputError
from bootmatrix.util.paste import unquoted, visible
from bootmatrix.util.quoting import printable, quoted

# Each fact has its labels here, as a property and in a sentence.
_SUPPORT = "Windows OS support for"
_BTI = "branch target injection mitigation is"
_RDCL = "rogue data cache load"
_SSB = "speculative store bypass"
_VULNERABLE = "Hardware is vulnerable to"
_MMIO = ("SBDR", "FBSDP", "PSDP")


def _usual_three(name: str, in_prose: str) -> dict[str, tuple[str, ...]]:
    fact, mitigation = name.lower(), f"{_SUPPORT} {in_prose} mitigation is"
    return {
        f"{fact}_vulnerable": (f"{name}HardwareVulnerable", f"{_VULNERABLE} {in_prose}"),
        f"{fact}_supported": (f"{name}WindowsSupportPresent", f"{mitigation} present"),
        f"{fact}_enabled": (f"{name}WindowsSupportEnabled", f"{mitigation} enabled"),
    }


FLAGS: dict[str, tuple[str, ...]] = {
    "bti_hardware": ("BTIHardwarePresent", f"Hardware support for {_BTI} present"),
    "bti_supported": ("BTIWindowsSupportPresent", f"{_SUPPORT} {_BTI} present"),
    "bti_enabled": ("BTIWindowsSupportEnabled", f"{_SUPPORT} {_BTI} enabled"),
    "bti_off_by_policy": ("BTIDisabledBySystemPolicy", f"{_SUPPORT} {_BTI} disabled by system policy"),
    "bti_off_by_hardware": (
        "BTIDisabledByNoHardwareSupport",
        f"{_SUPPORT} {_BTI} disabled by absence of hardware support",
    ),
    "retpoline": ("BTIKernelRetpolineEnabled",),
    "import_optimization": ("BTIKernelImportOptimizationEnabled",),
    "bhb_enabled": ("BhbEnabled",),
    "bhb_off_by_policy": ("BhbDisabledSystemPolicy",),
    "bhb_off_by_hardware": ("BhbDisabledNoHardwareSupport",),
    "rdcl_vulnerable": (f"{_VULNERABLE} {_RDCL}",),
    "kva_shadow_required": ("KVAShadowRequired", "Hardware requires kernel VA shadowing"),
    "kva_shadow_supported": (
        "KVAShadowWindowsSupportPresent",
        f"{_SUPPORT} kernel VA shadow is present",
        f"{_SUPPORT} {_RDCL} mitigation is present",
    ),
    "kva_shadow_enabled": (
        "KVAShadowWindowsSupportEnabled",
        f"{_SUPPORT} kernel VA shadow is enabled",
        f"{_SUPPORT} {_RDCL} mitigation is enabled",
    ),
    "kva_shadow_pcid": (
        "KVAShadowPcidEnabled",
        f"{_SUPPORT} PCID performance optimization is enabled",
        f"{_SUPPORT} PCID optimization is enabled",
    ),
    "ssb_vulnerable": ("SSBDHardwareVulnerable", f"{_VULNERABLE} {_SSB}"),
    "ssbd_hardware": ("SSBDHardwarePresent", f"Hardware support for {_SSB} disable is present"),
    "ssbd_supported": ("SSBDWindowsSupportPresent", f"{_SUPPORT} {_SSB} disable is present"),
    "ssbd_system_wide": (
        "SSBDWindowsSupportEnabledSystemWide",
        f"{_SUPPORT} {_SSB} disable is enabled system-wide",
    ),
    **_usual_three("L1TF", "L1 terminal fault"),
    **_usual_three("MDS", "MDS"),
    "sbdr_vulnerable": ("SBDRSSDPHardwareVulnerable", f"{_VULNERABLE} SBDR"),
    "fbsdp_vulnerable": ("FBSDPHardwareVulnerable", f"{_VULNERABLE} FBSDP"),
    "psdp_vulnerable": ("PSDPHardwareVulnerable", f"{_VULNERABLE} PSDP"),
    "fb_clear_supported": (
        "FBClearWindowsSupportPresent",
        *(f"{_SUPPORT} {name} mitigation is present" for name in _MMIO),
    ),
    "fb_clear_enabled": (
        "FBClearWindowsSupportEnabled",
        *(f"{_SUPPORT} {name} mitigation is enabled" for name in _MMIO),
    ),
    "branch_confusion_reported": ("BranchConfusionReported",),
    "gds_reported": ("GdsReported",),
    "srso_reported": ("SrsoReported",),
    "rfds_reported": ("RfdsReported",),
}

OPPOSITE_FLAGS: dict[str, tuple[str, ...]] = {"rdcl_vulnerable": ("RdclHardwareProtected",)}

VERDICTS: dict[str, tuple[str, ...]] = {
    "branch_confusion": ("BranchConfusionStatus",),
    "gds": ("GdsStatus",),
    "srso": ("SrsoStatus",),
    "rfds": ("RfdsStatus",),
}


# Besides white space: the marks of Markdown and of ConvertTo-Json.
_NOISE = re.compile(r"[\s\"'`*#]")
_VERDICT_PREFIX = re.compile(r"system_speculation_control_(branch_confusion|gds|srso|rfds)_")
_VERDICTS = {
    "mitigation_unsupported": Verdict.UNSUPPORTED,
    "mitigation_disabled": Verdict.DISABLED,
    "hardware_immune": Verdict.IMMUNE,
    "mitigated_and_locked": Verdict.LOCKED,
    "mitigated": Verdict.MITIGATED,
    "unknown_value": Verdict.UNKNOWN,
}


@dataclass(frozen=True)
class _Label:
    text: str
    fact: str
    meanings: Mapping[str, bool | Verdict]


def _squeezed(text: str) -> str:
    return _NOISE.sub("", text).lower()


_KINDS: list[tuple[dict[str, tuple[str, ...]], Mapping[str, bool | Verdict]]] = [
    (FLAGS, {"true": True, "false": False}),
    (OPPOSITE_FLAGS, {"true": False, "false": True}),
    (VERDICTS, _VERDICTS),
]
_LABELS = {
    _squeezed(text): _Label(text, fact, meanings)
    for table, meanings in _KINDS
    for fact, texts in table.items()
    for text in texts
}
_LABEL = re.compile(f"({'|'.join(map(re.escape, _LABELS))})(?::\\|?|[=|\uff1a])")


def read_facts(text: str, source: str) -> SpeculationFacts | None:
    """Returns None if the text has no facts. `source` is for error messages."""
    values: dict[str, Any] = {}
    lines: dict[str, int] = {}
    for line, label, value in _statements(text, source):
        first = lines.setdefault(label.fact, line)
        if values.setdefault(label.fact, value) != value:
            problem = f"{source}:{line}: {quoted(label.text)} contradicts line {first}."
            raise InputError(printable(f"{problem} Give the state of one boot of one host."))
    return SpeculationFacts(**values) if values else None


def _statements(text: str, source: str) -> Iterator[tuple[int, _Label, bool | Verdict]]:
    lines = [_squeezed(line) for line in unquoted(visible(text)).split("\n")]
    ends = list(accumulate(map(len, lines)))
    whole = "".join(lines)
    for match in _LABEL.finditer(whole):
        label, index = _LABELS[match[1]], bisect_right(ends, match.end() - 1)
        start = (_VERDICT_PREFIX.match(whole, match.end()) or match).end()
        if word := next((word for word in label.meanings if whole.startswith(word, start)), None):
            yield index + 1, label, label.meanings[word]
        elif not _is_null(whole, match.end(), ends[index]):
            raise InputError(
                printable(
                    f"{source}:{index + 1}: the value of {quoted(label.text)} is not one that "
                    "Get-SpeculationControlSettings prints. Paste its output whole and unchanged."
                )
            )


def _is_null(whole: str, start: int, line_end: int) -> bool:
    """PowerShell prints nothing for $null, which is SSBDHardwareVulnerable on an old Windows."""
    return (
        start == line_end or whole.startswith(("null", ";", "|"), start) or bool(_LABEL.match(whole, start))
    )
