"""Whether each mitigation is in the mode asked for: by name, by `mitigations=` or by default."""

from collections.abc import Iterator

from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES, decode_vulnerability
from bootmatrix.mitigations.linux.evidence import Evidence
from bootmatrix.mitigations.linux.parameters import RHEL_IBRS
from bootmatrix.mitigations.linux.switches import (
    ABSENT,
    BUFFER_CLEARING,
    IDLE,
    NO_MICROCODE,
    OFF,
    REWORDED,
    SWITCHES,
    UNAFFECTED,
    UNKNOWN,
    Switch,
    is_on,
    read_mode,
)
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.remarks import Note, Problem, Remark, no_effect


def check_mitigations(evidence: Evidence) -> Iterator[Remark]:
    if not evidence.observed.vulnerabilities:
        text = "The kernel reports no vulnerability files, so its mitigations cannot be checked."
        yield Problem(text) if evidence.asked else Note(text)
        return
    left_on, left_off = [], []
    for switch in SWITCHES.values():
        mode = evidence.mode(switch.parameter)
        if request := _request(evidence, switch):
            yield from _check_named(evidence, switch, *request)
        elif switch.file == "itlb_multihit":
            continue  # It follows KVM's module options and whether a guest runs.
        elif evidence.opt_outs >= set(switch.opt_outs):
            if mode == "locked":
                yield Note(f"{evidence.reads(switch.file)}: the firmware keeps this mitigation on.")
            elif is_on(mode) and not pulled_on(evidence, switch):
                left_on.append(switch)
        elif mode == OFF and not pulled_off(evidence, switch):
            if _off_by_default(evidence, switch):
                yield Note(f"{evidence.reads(switch.file)}: this host does not mitigate it by default.")
            else:
                left_off.append(switch)
    yield from _check_unnamed(evidence, left_on, left_off)
    yield from _check_unknown_files(evidence)


def _request(evidence: Evidence, switch: Switch) -> tuple[str, str] | None:
    """Returns the argument that sets a switch by name, and its value."""
    names = [switch.parameter]
    if switch.parameter == "l1tf" and evidence.value("l1tf") != "full,force":
        names.insert(0, "kvm_intel.vmentry_l1d_flush")
    if switch.parameter == "spectre_v2_user" and evidence.value("spectre_v2") == "on":
        names += ["spectre_v2"] if is_on(evidence.mode(switch.parameter)) else []
    for name in names:
        if (value := evidence.value(name)) is not None:
            return " ".join(evidence.given(name)), value
    return None


def _check_named(evidence: Evidence, switch: Switch, argument: str, value: str) -> Iterator[Remark]:
    mode = evidence.mode(switch.parameter)
    wanted = switch.values.get(value, (OFF,))
    forced = "force" in evidence.words(switch.parameter) and switch.file != "gather_data_sampling"
    if mode == ABSENT:
        reason = f"this kernel does not report {switch.subject}"
        yield no_effect(argument, reason) if wanted == (OFF,) else _failed(argument, reason)
    elif mode == UNAFFECTED and (switch.parameter, value) == ("pti", "on"):
        yield _failed(argument, "the CPU flags lack pti", explain(evidence, switch, value))
    elif mode == IDLE or (mode == UNAFFECTED and (not forced or switch.file == "itlb_multihit")):
        yield from _nothing_to_switch(evidence, switch, argument, mode)
    elif mode == NO_MICROCODE and wanted == (OFF,):
        yield no_effect(argument, "the microcode lacks this mitigation in any case")
    elif mode in wanted or fits_after_all(evidence, switch, value):
        yield from side_effects(evidence, switch, value)
    elif mode == UNKNOWN or (mode == REWORDED and wanted != (OFF,)):
        if switch.file not in evidence.expect:
            yield Problem(
                f"{argument} cannot be proven: {evidence.reads(switch.file)}, which does not show its mode. "
                f"If that status is right, give it under 'expect'."
            )
    else:
        yield _failed(argument, evidence.reads(switch.file), explain(evidence, switch, value))


def _nothing_to_switch(evidence: Evidence, switch: Switch, argument: str, mode: str) -> Iterator[Remark]:
    if mode == UNAFFECTED:
        yield no_effect(
            argument, f"the CPU is not affected by {'BHI' if switch.part == 'BHI' else switch.file}"
        )
    elif switch.file in ("l1tf", "itlb_multihit"):
        yield Note(f"{argument} governs what KVM does for guests, and {evidence.reads(switch.file)}.")
    else:
        yield no_effect(argument, evidence.reads(switch.file))


def _off_by_default(evidence: Evidence, switch: Switch) -> bool:
    symbols = ("MITIGATIONS", "SPECULATION_MITIGATIONS", *switch.symbols)
    if any(evidence.built_with(symbol) is False for symbol in symbols) or switch.file in evidence.expect:
        return True
    return evidence.default is not None and read_mode(switch, evidence.default) == OFF


def _check_unnamed(evidence: Evidence, left_on: list[Switch], left_off: list[Switch]) -> Iterator[Remark]:
    argument = " ".join(evidence.given("mitigations"))
    complaints = evidence.complaints("mitigations=") if argument else []
    if left_on or complaints:
        logged = "".join(f"The kernel logged {line!r}. " for line in complaints)
        yield _failed(argument, _statuses(evidence, left_on) if left_on else "the kernel refused it", logged)
    if left_off:
        yield Problem(f"The config does not turn it off, but {_statuses(evidence, left_off)}.")
    elif not evidence.arguments and evidence.default:
        changed = [switch for switch in SWITCHES.values() if _changed(evidence, evidence.default, switch)]
        if changed:
            statuses = _statuses(evidence, changed)
            yield Problem(f"The config asks for the default, but {statuses}, unlike on the default entry.")
    only_forced = "force" in evidence.words("retbleed") and evidence.value("retbleed") is None
    if only_forced and evidence.mode("retbleed") in (UNAFFECTED, ABSENT):
        yield _failed("retbleed=force", "the kernel does not treat the CPU as affected")


def _changed(evidence: Evidence, default: ObservedState, switch: Switch) -> bool:
    modes = {evidence.mode(switch.parameter), read_mode(switch, default)}
    steady = switch.file not in ("l1tf", "itlb_multihit") and all(
        is_on(mode) or mode == OFF for mode in modes
    )
    return steady and len(modes) > 1


def _check_unknown_files(evidence: Evidence) -> Iterator[Remark]:
    if evidence.value("mitigations") != "off":
        return
    for name, raw in evidence.observed.vulnerabilities.items():
        if name not in KNOWN_VULNERABILITIES and decode_vulnerability(name, raw).active:
            yield Note(f"{evidence.reads(name)} under mitigations=off. bootmatrix does not know this file.")


def _statuses(evidence: Evidence, switches: list[Switch]) -> str:
    first, *others = dict.fromkeys(switch.file for switch in switches)
    return evidence.reads(first) + (f" (likewise {', '.join(others)})" if others else "")


def _failed(argument: str, observation: str, reason: str = "") -> Problem:
    return Problem(f"{argument} did not take effect: {observation}. {reason}".strip())


_UNRET_ON_INTEL = "untrained return thunk mitigation is only effective"


def pulled_on(evidence: Evidence, switch: Switch) -> bool:
    """Says whether another argument, or a vector that is kept, accounts for a mitigation that is on."""
    name = switch.parameter
    if name in BUFFER_CLEARING:
        return any(_asked_on(evidence, other) for other in BUFFER_CLEARING)
    causes = {
        "spectre_v2": ("retbleed",),
        "retbleed": ("spectre_v2", "indirect_target_selection", "spec_rstack_overflow"),
        "indirect_target_selection": ("retbleed",),
        "spec_rstack_overflow": ("retbleed",),
    }
    return any(_asked_on(evidence, other) for other in causes.get(name, ()))


def pulled_off(evidence: Evidence, switch: Switch) -> bool:
    """Says whether another argument, or a missing CPU feature, accounts for a mitigation that is off."""
    base = evidence.mode("spectre_v2")
    match switch.parameter:
        case "spectre_v2_user":
            return base == OFF or bool(evidence.given("noibpb"))
        case "spectre_bhi":
            return base == OFF or bool(evidence.opt_outs & set(switch.opt_outs))
        case "spec_rstack_overflow" | "tsa":
            return bool(evidence.opt_outs)
        case "indirect_target_selection":
            return base == OFF or "lfence" in base
        case "spec_store_bypass_disable":
            return not evidence.has("ssbd")
        case "vmscape":
            return not evidence.has("ibpb")
        case "retbleed":
            return _retbleed_lacks_means(evidence)
    return False


def fits_after_all(evidence: Evidence, switch: Switch, value: str) -> bool:
    """Says whether a mode other than the one named is what the kernel reports when it has obeyed."""
    mode = evidence.mode(switch.parameter)
    match switch.parameter, value, mode:
        case "retbleed", "off", "eibrs":
            return True
        case "retbleed", "off", "ibrs":
            return evidence.value("spectre_v2") in ("ibrs", "ibrs_always")
        case "retbleed", "unret", _:
            return any(_UNRET_ON_INTEL in line for line in evidence.observed.kernel_log)
        case "indirect_target_selection", _, "stuff":
            return evidence.value("retbleed") == "stuff"
        case "spec_rstack_overflow", "safe-ret", "vmexit":
            return evidence.has("srso_user_kernel_no")
    return False


def side_effects(evidence: Evidence, switch: Switch, value: str) -> Iterator[Note]:
    """Notes where an argument that was obeyed measures something other than its name suggests."""
    base, retbleed = evidence.mode("spectre_v2"), evidence.mode("retbleed")
    could_use_ibrs = _is_intel(evidence) and evidence.has("ibrs")
    match switch.parameter, value:
        case "retbleed", "off" if base.startswith("eibrs") and _is_intel(evidence):
            yield no_effect("retbleed=off", "enhanced IBRS stays on")
        case "retbleed", "off" if evidence.mode("spec_rstack_overflow") == "safe-ret":
            yield Note(
                "retbleed=off leaves the return thunk of Safe RET in place. "
                "To measure Retbleed's alone, set spec_rstack_overflow=off in both configs."
            )
        case "retbleed", "off" if could_use_ibrs and base == "retpoline" and not evidence.value("spectre_v2"):
            yield Note("retbleed=off also changes spectre_v2 from IBRS to retpolines.")
        case "spectre_v2", _ if could_use_ibrs and value != "off" and retbleed == OFF:
            if evidence.value("retbleed") is None:
                yield Note(f"spectre_v2={value} also turns off the Retbleed mitigation, which needs IBRS.")


def _asked_on(evidence: Evidence, name: str) -> bool:
    return evidence.value(name) not in (None, "off") and is_on(evidence.mode(name))


def _is_intel(evidence: Evidence) -> bool:
    return evidence.observed.cpu.vendor == "GenuineIntel"


def _retbleed_lacks_means(evidence: Evidence) -> bool:
    if evidence.observed.cpu.vendor in ("AuthenticAMD", "HygonGenuine"):
        return evidence.built_with("UNRET_ENTRY") is False
    # On Intel the mitigation is IBRS, which belongs to spectre_v2.
    chosen = evidence.value("spectre_v2") is not None or bool(evidence.given("noibrs"))
    return chosen or not evidence.has("ibrs") or evidence.built_with("IBRS_ENTRY") is False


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
    """Says in whole sentences why an argument was not obeyed, or nothing if the evidence gives no reason."""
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
