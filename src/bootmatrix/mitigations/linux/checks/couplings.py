"""Where the kernel rightly sets one mitigation by another, or by what the CPU has."""

from collections.abc import Iterator

from bootmatrix.mitigations.linux.checks.evidence import Evidence
from bootmatrix.mitigations.linux.checks.modes import OFF, is_on
from bootmatrix.mitigations.linux.checks.remarks import Note, no_effect
from bootmatrix.mitigations.linux.checks.switches import BUFFER_CLEARING, Switch

_UNRET_ON_INTEL = "untrained return thunk mitigation is only effective"


def pulled_on(evidence: Evidence, switch: Switch) -> bool:
    """Whether another argument, or a vector that is kept, accounts for a mitigation that is on."""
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
    """Whether another argument, or a feature that the CPU lacks, accounts for a mitigation that is off."""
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
    """Whether a mode other than the one named is what the kernel reports when it has obeyed."""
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
    """Where an argument that was obeyed measures something other than its name suggests."""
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
