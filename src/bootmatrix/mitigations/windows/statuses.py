"""Windows' facts as status lines under Linux's names, worded so that `state.decode` needs nothing else."""

from dataclasses import dataclass
from enum import Enum, auto


class Verdict(Enum):
    """The kernel sums up each vulnerability from 2022 on in one of these."""

    UNSUPPORTED = auto()
    DISABLED = auto()
    IMMUNE = auto()
    MITIGATED = auto()
    LOCKED = auto()
    """The vulnerability is mitigated, and the firmware allows no change."""
    UNKNOWN = auto()


@dataclass(frozen=True)
class SpeculationFacts:
    """None stands for what was not said. `supported` is about Windows, and `hardware` about the microcode."""

    bti_hardware: bool | None = None
    bti_supported: bool | None = None
    bti_enabled: bool | None = None
    bti_off_by_policy: bool | None = None
    bti_off_by_hardware: bool | None = None
    retpoline: bool | None = None
    import_optimization: bool | None = None

    bhb_enabled: bool | None = None
    bhb_off_by_policy: bool | None = None
    bhb_off_by_hardware: bool | None = None

    rdcl_vulnerable: bool | None = None
    kva_shadow_required: bool | None = None
    """Since June 2022 it is also true of some CPUs that are immune to Meltdown."""
    kva_shadow_supported: bool | None = None
    kva_shadow_enabled: bool | None = None
    kva_shadow_pcid: bool | None = None

    ssb_vulnerable: bool | None = None
    ssbd_hardware: bool | None = None
    ssbd_supported: bool | None = None
    ssbd_system_wide: bool | None = None

    l1tf_vulnerable: bool | None = None
    l1tf_supported: bool | None = None
    l1tf_enabled: bool | None = None

    mds_vulnerable: bool | None = None
    mds_supported: bool | None = None
    mds_enabled: bool | None = None

    sbdr_vulnerable: bool | None = None
    fbsdp_vulnerable: bool | None = None
    psdp_vulnerable: bool | None = None
    fb_clear_supported: bool | None = None
    fb_clear_enabled: bool | None = None

    branch_confusion_reported: bool | None = None
    branch_confusion: Verdict | None = None
    gds_reported: bool | None = None
    gds: Verdict | None = None
    srso_reported: bool | None = None
    srso: Verdict | None = None
    rfds_reported: bool | None = None
    rfds: Verdict | None = None


_NO_SUPPORT = "no Windows support"
_NO_MICROCODE = "no microcode"
_BY_POLICY = "disabled by policy"
_NOT_ENABLED = "not enabled"


def status_lines(facts: SpeculationFacts) -> dict[str, str]:
    """Returns the lines in order of name. A vulnerability of which the facts say nothing is left out."""
    lines = {
        "gather_data_sampling": _from_verdict(facts.gds_reported, facts.gds, "Microcode"),
        "l1tf": _l1tf(facts),
        "mds": _line(facts.mds_vulnerable, facts.mds_supported, facts.mds_enabled, "Clear CPU buffers"),
        "meltdown": _meltdown(facts),
        "mmio_stale_data": _mmio_stale_data(facts),
        "reg_file_data_sampling": _from_verdict(facts.rfds_reported, facts.rfds, "Clear Register File"),
        "retbleed": _retbleed(facts),
        "spec_rstack_overflow": _from_verdict(facts.srso_reported, facts.srso, "Speculation controls"),
        "spec_store_bypass": _spec_store_bypass(facts),
        "spectre_v2": _spectre_v2(facts),
    }
    return {name: line for name, line in lines.items() if line}


def _line(
    affected: bool | None, supported: bool | None, enabled: bool | None, how: str, why_not: str = _NOT_ENABLED
) -> str | None:
    if supported is False:
        enabled, why_not = False, _NO_SUPPORT
    if affected is False:
        return f"Not affected; running anyway: {how}" if enabled else "Not affected"
    if enabled:
        return f"Mitigation: {how}" if affected else f"Unknown: running anyway: {how}"
    if enabled is False:
        return f"Vulnerable: {why_not}" if affected else f"Unknown: No mitigations; {why_not}"
    return "Affected; mitigation not reported" if affected else None


def _spectre_v2(facts: SpeculationFacts) -> str | None:
    reasons = {
        _BY_POLICY: facts.bti_off_by_policy,
        _NO_MICROCODE: facts.bti_off_by_hardware or facts.bti_hardware is False,
    }
    why_not = ", ".join(reason for reason, holds in reasons.items() if holds)
    enabled = False if why_not and facts.bti_enabled is None else facts.bti_enabled
    if enabled is None and facts.bti_supported is not False:
        return None
    how = ["Retpolines" if facts.retpoline else "Speculation controls"]
    if facts.import_optimization:
        how.append("import optimization")
    if facts.bhb_enabled:
        how.append("BHI: on")
    elif facts.bhb_off_by_policy or facts.bhb_off_by_hardware:
        how.append(f"BHI: off, {_BY_POLICY if facts.bhb_off_by_policy else _NO_MICROCODE}")
    # Windows knows of no CPU that is immune.
    return _line(True, facts.bti_supported, enabled, "; ".join(how), why_not or _NOT_ENABLED)


def _meltdown(facts: SpeculationFacts) -> str | None:
    affected, enabled = facts.rdcl_vulnerable, facts.kva_shadow_enabled
    if affected is None:
        affected = _unless_assumed(facts.kva_shadow_required, facts)
    elif affected and facts.kva_shadow_required is False and not enabled:
        # The CPU does not declare itself immune, but the kernel sees no need to protect it.
        affected, enabled = None, False
    pcid = {True: "; PCID: on", False: "; PCID: off", None: ""}[facts.kva_shadow_pcid]
    return _line(affected, facts.kva_shadow_supported, enabled, f"KVA shadow{pcid}")


def _l1tf(facts: SpeculationFacts) -> str | None:
    affected = _unless_assumed(facts.l1tf_vulnerable, facts)
    return _line(affected, facts.l1tf_supported, facts.l1tf_enabled, "Invalid PTE bit")


def _unless_assumed(affected: bool | None, facts: SpeculationFacts) -> bool | None:
    """Where the kernel is too old to be asked, the module can say True of any CPU, AMD's too."""
    return None if affected and facts.kva_shadow_supported is False else affected


def _spec_store_bypass(facts: SpeculationFacts) -> str | None:
    lacks_hardware = facts.ssbd_hardware is False
    if facts.ssb_vulnerable and facts.ssbd_system_wide and lacks_hardware:
        return f"Vulnerable: enabled system-wide, but {_NO_MICROCODE}"
    return _line(
        facts.ssb_vulnerable,
        facts.ssbd_supported,
        facts.ssbd_system_wide,
        "Speculative Store Bypass disabled",
        _NO_MICROCODE if lacks_hardware else f"{_NOT_ENABLED} system-wide",
    )


def _mmio_stale_data(facts: SpeculationFacts) -> str | None:
    parts = {facts.sbdr_vulnerable, facts.fbsdp_vulnerable, facts.psdp_vulnerable}
    affected = True if True in parts else None if None in parts else False
    return _line(affected, facts.fb_clear_supported, facts.fb_clear_enabled, "Clear CPU buffers")


def _retbleed(facts: SpeculationFacts) -> str | None:
    """On Intel the module only rewords Spectre v2's state, and calls a CPU without microcode immune.

    Its output does not name the vendor, so a verdict that may have come about so proves nothing of the CPU.
    """
    how = "Speculation controls"
    verdict, hardware, enabled = facts.branch_confusion, facts.bti_hardware, facts.bti_enabled
    if verdict is Verdict.IMMUNE and not hardware:
        return "Unknown: called immune, as is any Intel CPU without Spectre v2 microcode"
    if verdict is Verdict.MITIGATED and hardware is not False and enabled is not False:
        return _line(None, True, True, how)
    if verdict is Verdict.DISABLED and hardware is not False and not enabled:
        return _line(None, True, False, how)
    return _from_verdict(facts.branch_confusion_reported, verdict, how)


def _from_verdict(reported: bool | None, verdict: Verdict | None, how: str) -> str | None:
    if verdict is None:
        return "Unknown: not reported by Windows" if reported is False else None
    return {
        Verdict.UNSUPPORTED: "Vulnerable: no hardware support",
        Verdict.DISABLED: f"Vulnerable: {_NOT_ENABLED}",
        Verdict.IMMUNE: "Not affected",
        Verdict.MITIGATED: f"Mitigation: {how}",
        Verdict.LOCKED: f"Mitigation: {how} (locked)",
        Verdict.UNKNOWN: "Unknown: Windows gave a status of unknown meaning",
    }[verdict]
