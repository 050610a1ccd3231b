"""Why the kernel did not obey an argument, and what to do about it."""

from bootmatrix.mitigations.linux.checks.evidence import Evidence
from bootmatrix.mitigations.linux.checks.modes import NO_MICROCODE, OFF, is_on
from bootmatrix.mitigations.linux.checks.switches import BUFFER_CLEARING, Switch
from bootmatrix.mitigations.linux.known import RHEL_IBRS

# By parameter and the first word of its value.
_NEEDED_FLAGS = {
    ("spectre_v2", "ibrs"): ("ibrs", "IBRS"),
    ("spectre_v2", "eibrs"): ("ibrs_enhanced", "enhanced IBRS"),
    ("retbleed", "ibpb"): ("ibpb", "IBPB"),
    ("vmscape", "ibpb"): ("ibpb", "IBPB"),
    ("vmscape", "force"): ("ibpb", "IBPB"),
    **{("spectre_v2_user", value): ("ibpb", "IBPB") for value in ("on", "prctl", "seccomp")},
    **{("spec_store_bypass_disable", value): ("ssbd", "SSBD") for value in ("on", "prctl", "seccomp")},
}
_NEEDED_SYMBOLS = {
    ("pti", "on"): "PAGE_TABLE_ISOLATION",
    ("spectre_v2", "retpoline"): "RETPOLINE",
    ("spectre_v2", "ibrs"): "IBRS_ENTRY",
    ("retbleed", "stuff"): "CALL_DEPTH_TRACKING",
    ("retbleed", "unret"): "UNRET_ENTRY",
    ("retbleed", "ibpb"): "IBPB_ENTRY",
    ("indirect_target_selection", "stuff"): "CALL_DEPTH_TRACKING",
    ("spec_rstack_overflow", "safe-ret"): "SRSO",
    ("spec_rstack_overflow", "ibpb"): "IBPB_ENTRY",
}


def explain(evidence: Evidence, switch: Switch, value: str) -> str:
    """Whole sentences, or nothing where the evidence gives no reason."""
    cause = _missing_means(evidence, switch, value) or _overruled(evidence, switch, value)
    logged = [f"The kernel logged {line!r}." for line in evidence.complaints(switch.log_tag)[:1]]
    if not cause and not logged and (switch.parameter, value) == ("retbleed", "stuff"):
        cause = "It needs a kernel with call depth tracking, which came with Linux 6.2."
    return " ".join(filter(None, [cause, *logged]))


def _missing_means(evidence: Evidence, switch: Switch, value: str) -> str:
    key = switch.parameter, value.partition(",")[0]
    if key in _NEEDED_FLAGS and not evidence.has(_NEEDED_FLAGS[key][0]):
        return f"The CPU, with this microcode, has no {_NEEDED_FLAGS[key][1]}."
    symbol = _NEEDED_SYMBOLS.get(key)
    if symbol and evidence.observed.kernel_config and not evidence.built_with(symbol):
        if symbol == "CALL_DEPTH_TRACKING":
            return (
                f"Kernel {evidence.observed.kernel} was built without call depth tracking. "
                "Use Linux 6.2 or later with CONFIG_MITIGATION_CALL_DEPTH_TRACKING."
            )
        return f"Kernel {evidence.observed.kernel} was built without CONFIG_MITIGATION_{symbol}."
    if evidence.mode(switch.parameter) == NO_MICROCODE:
        return "It needs newer microcode."
    return ""


def _overruled(evidence: Evidence, switch: Switch, value: str) -> str:
    if value != "off" and evidence.value("mitigations") == "off":
        return "On this kernel mitigations=off overrules it. Turn the other mitigations off one by one."
    if value == "off" and switch.parameter in BUFFER_CLEARING:
        others = [name for name in BUFFER_CLEARING if is_on(evidence.mode(name)) and not evidence.value(name)]
        if others:
            missing = " ".join(f"{name}=off" for name in others)
            return f"One buffer clearing serves several vulnerabilities. Add {missing}."
    return _special_case(evidence, switch, value)


def _special_case(evidence: Evidence, switch: Switch, value: str) -> str:
    mode, base = evidence.mode(switch.parameter), evidence.mode("spectre_v2")
    vendor = evidence.observed.cpu.vendor
    match switch.parameter, value:
        case "gather_data_sampling", "off" if mode == "locked":
            return "The firmware has locked the mitigation on."
        case "retbleed", "stuff" if vendor == "AuthenticAMD" and base == "retpoline":
            return "This kernel has no call depth tracking for AMD CPUs."
        case _, "stuff" if base != "retpoline" and (
            base != "ibrs" or evidence.built_with("CALL_DEPTH_TRACKING")
        ):
            return "It needs retpolines. Add spectre_v2=retpoline."
        case "retbleed", "unret" | "ibpb" if vendor == "GenuineIntel":
            return "This mode is meant for AMD; on Intel the kernel drops it or does not report it."
        case "spectre_v2", _ if value in RHEL_IBRS:
            return "Only kernels built on RHEL's know this value, and it needs a CPU with IBRS."
        case "tsa", "user" | "vm" if "no microcode" in evidence.reads("tsa"):
            return "Without the microcode, a guest clears buffers at both boundaries."
        case "spectre_v2", "ibrs" if vendor == "AuthenticAMD":
            return "The kernel offers this mode only on Intel CPUs."
        case "spectre_v2", "retpoline" if mode == "lfence":
            return "This kernel takes it to mean LFENCE on AMD. Use spectre_v2=retpoline,generic."
        case "spectre_v2_user" | "spectre_bhi" | "indirect_target_selection", _ if base == mode == OFF:
            return "It goes off with the spectre_v2 mitigation."
    return ""
