"""The flag words of NtQuerySystemInformation, read as Microsoft's SpeculationControl module reads them."""

from dataclasses import dataclass, field, replace
from typing import Any

from bootmatrix.mitigations.cpu import UNKNOWN_ORDER, generation
from bootmatrix.mitigations.observed import Cpu, KernelAnswer, ObservedState, WindowsState
from bootmatrix.mitigations.windows.recipes import BUILD_1809
from bootmatrix.mitigations.windows.settings import AMD, INTEL
from bootmatrix.mitigations.windows.statuses import SpeculationFacts, Verdict

_CLASS_IS_UNKNOWN = (0xC0000002, 0xC0000003)
_VERDICTS = (Verdict.UNSUPPORTED, Verdict.DISABLED, Verdict.IMMUNE, Verdict.MITIGATED)
_IN_ORDER_ATOMS = (0x1C, 0x26, 0x27, 0x35, 0x36)
_FIRST_WITH_IMMUNE_STEPPINGS = generation(Cpu(vendor=INTEL, family=6, model=0x9E, stepping=10))
_LAST_WITH_L1TF = generation(Cpu(vendor=INTEL, family=6, model=0x8E, stepping=11))


def failure(answer: KernelAnswer | None) -> str:
    """Says why a question failed. A kernel too old to know the class is no failure."""
    if answer is None:
        return "no answer"
    return "" if answer.words or answer.status in _CLASS_IS_UNKNOWN else f"the status {answer.status:#010x}"


def facts_from(windows: WindowsState, cpu: Cpu) -> SpeculationFacts:
    """Returns no facts at all if either question failed."""
    speculation, shadow = windows.speculation, windows.kva_shadow
    if speculation is None or shadow is None or failure(speculation) or failure(shadow):
        return SpeculationFacts()
    first, second, *_ = *speculation.words, 0, 0
    facts = replace(_of_first_word(first, cpu), bti_supported=bool(speculation.words))
    facts = _with_shadow(_with_second_word(facts, second, cpu), shadow.words, cpu)
    is_immune_to_hypervisor = first & 0x60000 == 0x60000
    return replace(facts, l1tf_vulnerable=False if is_immune_to_hypervisor else _has_l1tf(facts, cpu))


def _of_first_word(word: int, cpu: Cpu) -> SpeculationFacts:
    is_enabled, knows_ssbd, knows_mds = (bool(word & bit) for bit in (0x1, 0x100, 0x4000000))
    return SpeculationFacts(
        bti_hardware=bool(word & 0x18),
        bti_enabled=is_enabled,
        bti_off_by_policy=not is_enabled and bool(word & 0x2),
        bti_off_by_hardware=not is_enabled and bool(word & 0x4),
        retpoline=bool(word & 0x4000),
        import_optimization=bool(word & 0x8000),
        ssbd_supported=knows_ssbd,
        ssbd_hardware=knows_ssbd and bool(word & 0x200),
        ssbd_system_wide=knows_ssbd and bool(word & 0x400),
        ssb_vulnerable=bool(word & 0x1000) if knows_ssbd else None,
        mds_supported=knows_mds,
        mds_vulnerable=_lacks_immunity(word & 0x1000000, cpu) if knows_mds else None,
        mds_enabled=bool(word & 0x2000000) if knows_mds else None,
    )


def _with_second_word(facts: SpeculationFacts, word: int, cpu: Cpu) -> SpeculationFacts:
    knows_mmio = bool(word & 0x10)
    sbdr, fbsdp, psdp = (_lacks_immunity(word & bit, cpu) if knows_mmio else None for bit in (0x1, 0x2, 0x4))
    confusion = _VERDICTS[word >> 8 & 0x3] if cpu.vendor == AMD else _confusion_on_intel(facts)
    gds = dict(enumerate((*_VERDICTS, Verdict.LOCKED))).get(word >> 14 & 0x7, Verdict.UNKNOWN)
    return replace(
        facts,
        fb_clear_supported=knows_mmio,
        fb_clear_enabled=bool(word & 0x8) if knows_mmio else None,
        sbdr_vulnerable=sbdr,
        fbsdp_vulnerable=fbsdp,
        psdp_vulnerable=psdp,
        bhb_enabled=bool(word & 0x20),
        bhb_off_by_policy=bool(word & 0x40),
        bhb_off_by_hardware=bool(word & 0x80),
        rdcl_vulnerable=not word & 0x1000 if word & 0x800 else None,
        branch_confusion_reported=bool(word & 0x400),
        branch_confusion=confusion if word & 0x400 else None,
        gds_reported=bool(word & 0x2000),
        gds=gds if word & 0x2000 else None,
        srso_reported=bool(word & 0x20000),
        srso=_VERDICTS[word >> 18 & 0x3] if word & 0x20000 else None,
        rfds_reported=bool(word & 0x400000),
        rfds=_VERDICTS[word >> 23 & 0x3] if word & 0x400000 else None,
    )


def _with_shadow(facts: SpeculationFacts, words: list[int], cpu: Cpu) -> SpeculationFacts:
    word = words[0] if words else 0
    is_immune = cpu.vendor == AMD or (cpu.family == 6 and cpu.model in _IN_ORDER_ATOMS)
    stops_l1tf = bool(word & 0x1 and word & 0xFC0)
    return replace(
        facts,
        kva_shadow_supported=bool(words),
        kva_shadow_required=bool(word & 0x10) if word & 0x20 else not is_immune,
        kva_shadow_enabled=bool(word & 0x1),
        kva_shadow_pcid=word & 0xC == 0xC,
        l1tf_supported=stops_l1tf or bool(word & 0x3000),
        l1tf_enabled=stops_l1tf,
    )


def _lacks_immunity(immunity_bit: int, cpu: Cpu) -> bool:
    """AMD's CPUs are immune without having Intel's register to say so."""
    return not immunity_bit and cpu.vendor != AMD


def _confusion_on_intel(facts: SpeculationFacts) -> Verdict:
    """The kernel's own verdict is for AMD. `statuses` knows what this one is worth."""
    if not facts.bti_hardware:
        return Verdict.IMMUNE
    return Verdict.MITIGATED if facts.bti_enabled else Verdict.DISABLED


def _has_l1tf(facts: SpeculationFacts, cpu: Cpu) -> bool | None:
    """No bit tells. Only Intel's CPUs that have Meltdown have it, up to Whiskey Lake."""
    if cpu.vendor != INTEL or facts.rdcl_vulnerable is False:
        return False
    found = generation(cpu)
    if not facts.kva_shadow_required and found.order >= _FIRST_WITH_IMMUNE_STEPPINGS.order:
        return False
    return None if found.order == UNKNOWN_ORDER else found.order <= _LAST_WITH_L1TF.order


_FIRST_WITH_RETPOLINE = (BUILD_1809, 348)
_FIRST_WITHOUT_RETPOLINE = generation(Cpu(vendor=INTEL, family=6, model=0x5E))
_NO_SUPPORT = "this build of Windows lacks it. Install a cumulative update that has it"


@dataclass(frozen=True)
class Reading:
    vulnerability: str
    """This vulnerability's status shows the switch."""
    is_on: bool
    when_on: dict[str, Any]
    """These facts would differ if it were on. `when_off` is only for one that can be stuck on."""
    when_off: dict[str, Any] = field(default_factory=dict)
    is_needless: bool = False
    cannot_start: str = ""
    """It says why this host cannot have the switch on, and the remedy, without the last full stop."""
    cannot_stop: str = ""


def read_switches(facts: SpeculationFacts, state: ObservedState, windows: WindowsState) -> dict[str, Reading]:
    revision = f" ({state.microcode[0]})" if state.microcode else ""
    no_microcode = f"the CPU's microcode{revision} lacks it. Install a newer BIOS or a microcode update"
    bti_on = {"bti_supported": True, "bti_enabled": True}
    return {
        "spectre_v2": Reading(
            "spectre_v2",
            bool(facts.bti_enabled),
            bti_on,
            cannot_start=_first_that_holds(
                (not facts.bti_supported, _NO_SUPPORT),
                (facts.bti_off_by_hardware or not (facts.bti_hardware or facts.bti_enabled), no_microcode),
            ),
        ),
        "meltdown": Reading(
            "meltdown",
            bool(facts.kva_shadow_enabled),
            {"kva_shadow_supported": True, "kva_shadow_enabled": True},
            is_needless=not facts.kva_shadow_required,
            cannot_start="" if facts.kva_shadow_supported else _NO_SUPPORT,
        ),
        "retpoline": Reading(
            "spectre_v2",
            bool(facts.retpoline),
            {"retpoline": True},
            {"retpoline": False},
            cannot_start="" if facts.retpoline else _why_no_retpoline(state.cpu, windows),
            cannot_stop="Windows has no switch for that. Use a build from before the update of 14 May 2019",
        ),
        "ssbd": Reading(
            "spec_store_bypass",
            bool(facts.ssbd_system_wide and (facts.ssbd_hardware or not facts.ssb_vulnerable)),
            {"ssbd_supported": True, "ssbd_hardware": True, "ssbd_system_wide": True, "ssb_vulnerable": True},
            is_needless=facts.ssb_vulnerable is False,
            cannot_start=_first_that_holds(
                (not facts.ssbd_supported, _NO_SUPPORT), (not facts.ssbd_hardware, no_microcode)
            ),
        ),
        "bhi": Reading(
            "spectre_v2",
            bool(facts.bhb_enabled),
            {"bhb_enabled": True},
            cannot_start=_first_that_holds(
                (facts.bhb_off_by_hardware, no_microcode),
                (
                    not (facts.bhb_enabled or facts.bhb_off_by_policy),
                    "Windows does not report it, so the build lacks it or the CPU does not need it. "
                    "Install a cumulative update from April 2024 or later",
                ),
            ),
        ),
        "retbleed": _of_verdict("retbleed", "branch_confusion", facts, no_microcode),
        "srso": _of_verdict("spec_rstack_overflow", "srso", facts, no_microcode),
        "gds": _of_verdict("gather_data_sampling", "gds", facts, no_microcode),
    }


def _of_verdict(vulnerability: str, fact: str, facts: SpeculationFacts, no_microcode: str) -> Reading:
    verdict = getattr(facts, fact)
    return Reading(
        vulnerability,
        verdict in (Verdict.MITIGATED, Verdict.LOCKED),
        {fact: Verdict.MITIGATED},
        {fact: Verdict.DISABLED},
        is_needless=verdict is Verdict.IMMUNE,
        cannot_start=_first_that_holds(
            (verdict is None, _NO_SUPPORT), (verdict is Verdict.UNSUPPORTED, no_microcode)
        ),
        cannot_stop=_first_that_holds(
            (verdict is Verdict.LOCKED, "the firmware has locked it on. Look for a switch in the BIOS"),
            (
                fact == "gds",
                "this build of Windows ignores the switch. Use microcode from before August 2023",
            ),
        ),
    )


def _why_no_retpoline(cpu: Cpu, windows: WindowsState) -> str:
    found = generation(cpu)
    return _first_that_holds(
        (
            cpu.vendor == INTEL and _FIRST_WITHOUT_RETPOLINE.order <= found.order < UNKNOWN_ORDER,
            f"Windows does not use it on Skylake or later, and this CPU is {found.name}. "
            "Keep the config to older CPUs with `only`",
        ),
        (
            windows.build_numbers < _FIRST_WITH_RETPOLINE,
            f"the build {windows.build} lacks it. Install version 1809 with KB4482887, or a later one",
        ),
        (
            windows.hvci and windows.build_numbers[:1] == (BUILD_1809,),
            "HVCI keeps it off on version 1809. Add `hvci: off`",
        ),
        (True, "Windows did not choose it for this CPU. Keep the config to other hosts with `only`"),
    )


def _first_that_holds(*cases: tuple[bool | None, str]) -> str:
    return next((reason for holds, reason in cases if holds), "")
