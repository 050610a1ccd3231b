import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.states import ATTEMPTED, CLEARING, EIBRS, HYPERVISOR, NO_SWAPGS, V2_OFF, spectre_v2

from bootmatrix.mitigations.cpu import generation
from bootmatrix.mitigations.decode import decode_vulnerability
from bootmatrix.mitigations.observed import Cpu

MEANINGS = [
    ("mds", "Not affected", (False, False, True, None)),
    ("mds", CLEARING, (True, True, True, "vulnerable")),
    ("mds", ATTEMPTED, (True, True, False, "unknown")),
    ("mds", "Vulnerable; SMT disabled", (True, False, False, "disabled")),
    ("tsx_async_abort", "Mitigation: TSX disabled", (True, False, True, None)),
    ("mmio_stale_data", "Unknown: No mitigations", (None, False, None, None)),
    ("srbds", HYPERVISOR, (None, None, None, None)),
    ("srbds", "Vulnerable: No microcode", (True, False, False, None)),
    ("srbds", "Mitigation: Microcode", (True, True, True, None)),
    ("gather_data_sampling", "Mitigation: AVX disabled, no microcode", (True, True, True, None)),
    ("l1tf", "Mitigation: PTE Inversion; VMX: vulnerable", (True, True, False, None)),
    (
        "l1tf",
        "Mitigation: PTE Inversion; VMX: cache flushes, SMT vulnerable",
        (True, True, True, "vulnerable"),
    ),
    ("itlb_multihit", "KVM: Mitigation: VMX disabled", (True, False, True, None)),
    ("itlb_multihit", "KVM: Vulnerable", (True, False, False, None)),
    ("itlb_multihit", "Processor vulnerable", (True, False, False, None)),
    ("spectre_v1", NO_SWAPGS, (True, False, False, None)),
    ("spectre_v2", "Mitigation: Retpolines, IBPB: conditional", (True, True, True, None)),
    (
        "spectre_v2",
        "Mitigation: Full generic retpoline - vulnerable module loaded",
        (True, True, False, None),
    ),
    ("spectre_v2", spectre_v2(EIBRS, bhi="Vulnerable, KVM: SW loop"), (True, True, False, None)),
    ("spectre_v2", "Vulnerable: eIBRS with unprivileged eBPF", (True, True, False, None)),
    ("spectre_v2", "Vulnerable: LFENCE, IBPB: disabled", (True, True, False, None)),
    ("spectre_v2", V2_OFF, (True, False, False, None)),
    ("retbleed", "Mitigation: IBPB; SMT enabled with STIBP protection", (True, True, True, "mitigated")),
    ("spec_rstack_overflow", "Vulnerable: Safe RET, no microcode", (True, True, False, None)),
    ("spec_rstack_overflow", "Mitigation: safe RET, no microcode", (True, True, False, None)),
    ("spec_rstack_overflow", "Mitigation: microcode", (True, True, False, None)),
    ("spec_rstack_overflow", "Mitigation: SMT disabled", (True, False, True, "disabled")),
    ("indirect_target_selection", "Mitigation: Vulnerable, KVM: Not affected", (True, False, False, None)),
    ("future", "Mitigation: Something new", (True, True, True, None)),
    ("future", "Vulnerable: Something new", (True, None, False, None)),
    ("future", "", (None, None, None, None)),
]


def meaning(name, raw):
    decoded = decode_vulnerability(name, raw)
    return decoded.affected, decoded.active, decoded.protected, decoded.smt


@pytest.mark.parametrize(("name", "raw", "expected"), MEANINGS)
def test_a_status_means_the_same_from_sysfs_and_from_lscpu(name, raw, expected):
    rewritten = raw.replace(":", ";", 1).replace(":", "") if raw.startswith("Mitigation") else raw
    assert meaning(name, raw) == meaning(name, rewritten) == expected


@given(st.text())
def test_any_wording_is_kept(raw):
    assert decode_vulnerability("spectre_v2", raw).raw == raw


def test_generations_sort_from_old_to_new():
    cpus = {
        "Sandy Bridge": ("GenuineIntel", 6, 42, 7),
        "Haswell": ("GenuineIntel", 6, 63, 2),
        "Skylake": ("GenuineIntel", 6, 85, 4),
        "Kaby Lake": ("GenuineIntel", 6, 158, 9),
        "Coffee Lake": ("GenuineIntel", 6, 158, 10),
        "Cascade Lake": ("GenuineIntel", 6, 85, 7),
        "Sapphire Rapids": ("GenuineIntel", 6, 143, 8),
        "Diamond Rapids": ("GenuineIntel", 19, 1, 0),
        "Zen": ("AuthenticAMD", 23, 1, 1),
        "Zen+": ("AuthenticAMD", 23, 24, 1),
        "Zen 2": ("AuthenticAMD", 23, 113, 0),
        "Zen 3": ("AuthenticAMD", 25, 80, 0),
        "Zen 4": ("AuthenticAMD", 25, 17, 1),
        "Zen 5": ("AuthenticAMD", 26, 68, 0),
        "CentaurHauls family 6 model 42": ("CentaurHauls", 6, 42, 0),
    }
    found = [generation(Cpu(vendor=v, family=f, model=m, stepping=s)) for v, f, m, s in cpus.values()]
    assert [each.name for each in sorted(set(found))] == list(cpus)


def test_an_unknown_cpu_goes_by_its_own_name():
    assert generation(Cpu(name="QEMU Virtual CPU")).name == "QEMU Virtual CPU"
    assert generation(Cpu()).name == "unknown"
