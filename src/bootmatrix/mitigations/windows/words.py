"""The flag words of NtQuerySystemInformation, read as Microsoft's SpeculationControl module reads them."""

from dataclasses import replace

from bootmatrix.mitigations.cpu import UNKNOWN_ORDER, generation
from bootmatrix.mitigations.observed import Cpu, KernelAnswer, WindowsState
from bootmatrix.mitigations.windows.facts import SpeculationFacts, Verdict
from bootmatrix.mitigations.windows.switches import AMD, INTEL

_CLASS_IS_UNKNOWN = (0xC0000002, 0xC0000003)
_VERDICTS = (Verdict.UNSUPPORTED, Verdict.DISABLED, Verdict.IMMUNE, Verdict.MITIGATED)
_IN_ORDER_ATOMS = (0x1C, 0x26, 0x27, 0x35, 0x36)
_FIRST_WITH_IMMUNE_STEPPINGS = generation(Cpu(vendor=INTEL, family=6, model=0x9E, stepping=10))
_LAST_WITH_L1TF = generation(Cpu(vendor=INTEL, family=6, model=0x8E, stepping=11))


def failure(answer: KernelAnswer | None) -> str:
    """Empty too for a kernel from before the mitigations, which does not know the class."""
    if answer is None:
        return "no answer"
    return "" if answer.words or answer.status in _CLASS_IS_UNKNOWN else f"the status {answer.status:#010x}"


def facts_from(windows: WindowsState, cpu: Cpu) -> SpeculationFacts:
    """No facts at all if either question failed."""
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
