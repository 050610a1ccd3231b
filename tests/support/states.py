"""Synthetic host states, written from the kernel's source. None was captured from a machine.

booted(SKYLAKE, "pti=off", meltdown="Vulnerable")
"""

from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES
from bootmatrix.mitigations.observed import Cpu, ObservedState

HOME_CMDLINE = "BOOT_IMAGE=/boot/vmlinuz root=/dev/sda2 ro"
CLEARING = "Mitigation: Clear CPU buffers; SMT vulnerable"
ATTEMPTED = "Vulnerable: Clear CPU buffers attempted, no microcode; SMT Host state unknown"
NO_SWAPGS = "Vulnerable: __user pointer sanitization and usercopy barriers only; no swapgs barriers"
SSB = "Mitigation: Speculative Store Bypass disabled"
UNRET = "Mitigation: untrained return thunk; SMT vulnerable"
HYPERVISOR = "Unknown: Dependent on hypervisor status"


def spectre_v2(base, ibpb="conditional", stibp="conditional", bhi="Not affected"):
    fields = {"IBPB": ibpb, "STIBP": stibp, "PBRSB-eIBRS": "Not affected", "BHI": bhi}
    return "; ".join([base, *(f"{name}: {value}" for name, value in fields.items() if value)])


IBRS = spectre_v2("Mitigation: IBRS")
RETPOLINES = spectre_v2("Mitigation: Retpolines")
V2_OFF = spectre_v2("Vulnerable", "disabled", "disabled")


def booted(home, cmdline="", add_flags="", drop_flags="", **changes):
    """`changes` are statuses by file name (None for no such file), or fields of ObservedState."""
    statuses = {name: changes.pop(name) for name in list(changes) if name not in ObservedState.model_fields}
    statuses = {name: text for name, text in (home.vulnerabilities | statuses).items() if text is not None}
    flags = [flag for flag in home.flags if flag not in drop_flags.split()] + add_flags.split()
    fields = {"cmdline": f"{HOME_CMDLINE} {cmdline}".strip(), "vulnerabilities": statuses, "flags": flags}
    return home.model_copy(update=fields | changes)


_ANY = ObservedState(
    kernel="6.12.48",
    microcode=["0xf0"],
    smt_control="on",
    smt_active=True,
    online_cpus="0-7",
    flags=["fpu", "ssbd", "ibpb"],
    vulnerabilities=dict.fromkeys(KNOWN_VULNERABILITIES, "Not affected")
    | {
        "spectre_v1": "Mitigation: usercopy/swapgs barriers and __user pointer sanitization",
        "spectre_v2": RETPOLINES,
        "spec_store_bypass": f"{SSB} via prctl",
        "vmscape": "Mitigation: IBPB before exit to userspace",
    },
)
HASWELL = booted(
    _ANY,
    cpu=Cpu(vendor="GenuineIntel", family=6, model=60, stepping=3),
    add_flags="pti pcid invpcid ibrs stibp md_clear flush_l1d",
    meltdown="Mitigation: PTI",
    l1tf="Mitigation: PTE Inversion; VMX: conditional cache flushes, SMT vulnerable",
    itlb_multihit="KVM: Mitigation: VMX disabled",
    mds=CLEARING,
    mmio_stale_data="Unknown: No mitigations",
    srbds="Mitigation: Microcode",
)
SKYLAKE = booted(
    HASWELL,
    cpu=Cpu(vendor="GenuineIntel", family=6, model=94, stepping=3),
    spectre_v2=IBRS,
    retbleed="Mitigation: IBRS",
    mmio_stale_data=CLEARING,
    tsx_async_abort="Mitigation: TSX disabled",
    gather_data_sampling="Mitigation: Microcode",
)
EIBRS = "Mitigation: Enhanced / Automatic IBRS"
CASCADE_LAKE = booted(
    SKYLAKE,
    cpu=Cpu(vendor="GenuineIntel", family=6, model=85, stepping=7),
    add_flags="ibrs_enhanced",
    drop_flags="pti",
    spectre_v2=spectre_v2(EIBRS, stibp=None, bhi="SW loop, KVM: SW loop"),
    retbleed="Mitigation: Enhanced IBRS",
    indirect_target_selection="Mitigation: Aligned branch/return thunks",
    **dict.fromkeys(("meltdown", "l1tf", "mds", "srbds"), "Not affected"),
)
ZEN = booted(
    _ANY,
    cpu=Cpu(vendor="AuthenticAMD", family=23, model=1, stepping=1),
    spectre_v2=spectre_v2("Mitigation: Retpolines", stibp="disabled"),
    retbleed=UNRET,
    spec_rstack_overflow="Mitigation: Safe RET",
)
ZEN_2 = booted(
    ZEN,
    cpu=Cpu(vendor="AuthenticAMD", family=23, model=113, stepping=0),
    add_flags="stibp",
    spectre_v2=spectre_v2("Mitigation: Retpolines", stibp="always-on"),
    retbleed="Mitigation: untrained return thunk; SMT enabled with STIBP protection",
)

# QEMU's emulation offers no IBRS, IBPB, PCID or buffer-clearing microcode.
SKYLAKE_GUEST = booted(
    SKYLAKE,
    flags=["fpu", "hypervisor", "pti"],
    spectre_v2=spectre_v2("Mitigation: Retpolines", None, "disabled", "Retpoline"),
    spec_store_bypass="Vulnerable",
    retbleed="Vulnerable",
    l1tf="Mitigation: PTE Inversion",
    itlb_multihit="KVM: Mitigation: VMX unsupported",
    mds=ATTEMPTED,
    mmio_stale_data=ATTEMPTED,
    tsx_async_abort="Not affected",
    srbds=HYPERVISOR,
    gather_data_sampling=HYPERVISOR,
    indirect_target_selection="Mitigation: Aligned branch/return thunks",
    vmscape="Not affected",
)
HASWELL_GUEST = booted(
    SKYLAKE_GUEST,
    cpu=HASWELL.cpu,
    retbleed="Not affected",
    gather_data_sampling="Not affected",
    mmio_stale_data="Unknown: No mitigations",
)
ZEN_GUEST = booted(
    ZEN,
    flags=["fpu", "hypervisor", "ssbd"],
    spectre_v2=spectre_v2("Mitigation: Retpolines", None, "disabled"),
    spec_rstack_overflow="Vulnerable: Safe RET, no microcode",
    vmscape="Not affected",
)

SMT_OFF = {"smt_control": "off", "smt_active": False, "online_cpus": "0-3"}
HASWELL_OFF = {
    "drop_flags": "pti",
    "spectre_v1": NO_SWAPGS,
    "spectre_v2": V2_OFF,
    "l1tf": "Mitigation: PTE Inversion; VMX: vulnerable",
    "mds": "Vulnerable; SMT vulnerable",
    **dict.fromkeys(("meltdown", "spec_store_bypass", "srbds", "vmscape"), "Vulnerable"),
}
SKYLAKE_OFF = HASWELL_OFF | dict.fromkeys(
    ("retbleed", "mmio_stale_data", "gather_data_sampling"), "Vulnerable"
)
