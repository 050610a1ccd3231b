"""Arguments that show in the CPU flags, or that only vendors' kernels read."""

from collections.abc import Iterator

from bootmatrix.mitigations.linux.checks.evidence import Evidence, mitigation_arguments
from bootmatrix.mitigations.linux.checks.modes import IDLE, is_on
from bootmatrix.mitigations.linux.checks.remarks import Problem, Remark, no_effect
from bootmatrix.mitigations.linux.cmdline import parameter_name


def check_features(evidence: Evidence) -> Iterator[Remark]:
    if evidence.observed.flags:
        yield from _check_pcid(evidence, "pcid")
        yield from _check_pcid(evidence, "invpcid")
        yield from _check_tsx(evidence)
        if evidence.value("l1d_flush") == "on" and not evidence.has("flush_l1d"):
            yield Problem("l1d_flush=on did not take effect: the CPU, with this microcode, has no L1D flush.")
    else:
        for name in ("nopcid", "noinvpcid", "tsx", "l1d_flush"):
            for argument in evidence.given(name):
                yield Problem(f"{argument} cannot be proven: the host reported no CPU flags.")
    yield from _check_vendor_switches(evidence)


def _check_pcid(evidence: Evidence, flag: str) -> Iterator[Remark]:
    argument, home = f"no{flag}", evidence.home
    if evidence.given(argument):
        if evidence.has(flag):
            yield Problem(f"{argument} did not take effect: the CPU flags still hold {flag}.")
        elif home and flag not in home.flags and argument not in mitigation_arguments(home.cmdline):
            yield no_effect(argument, f"the CPU has no {flag.upper()}")
    elif home and flag in home.flags and not evidence.has(flag):
        # Some kernels drop PCID on microcode with a faulty INVLPG, and INVPCID along with PCID.
        same_software = home.platform == evidence.observed.platform
        if same_software and not {"nopcid", "clearcpuid"} & set(map(parameter_name, evidence.arguments)):
            yield Problem(f"The CPU flags lack {flag} although the config does not ask for {argument}.")


def _check_tsx(evidence: Evidence) -> Iterator[Remark]:
    value = evidence.value("tsx")
    if value == "off" and evidence.has("rtm"):
        yield Problem(
            "tsx=off did not take effect: the CPU flags still hold rtm. This CPU has no TSX control."
        )
    elif value == "on" and not evidence.has("rtm"):
        if evidence.mode("tsx_async_abort") == IDLE:
            reads = evidence.reads("tsx_async_abort")
            yield Problem(f"tsx=on did not take effect: {reads}. The microcode or the BIOS keeps TSX off.")
        else:
            yield no_effect("tsx=on", "the CPU offers no TSX")


def _check_vendor_switches(evidence: Evidence) -> Iterator[Remark]:
    still_on = {
        "noibrs": ("ibrs" in evidence.mode("spectre_v2"), "spectre_v2=retpoline"),
        "noibpb": (is_on(evidence.mode("spectre_v2_user")), "spectre_v2_user=off"),
    }
    for argument, (on, modern) in still_on.items():
        if on and evidence.given(argument):
            reads = evidence.reads("spectre_v2")
            yield Problem(f"{argument} did not take effect: {reads}. This kernel ignores it; use {modern}.")
