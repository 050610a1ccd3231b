"""Whether the state that a boot observed is the one that its config asks for."""

import re
from collections.abc import Iterator

from bootmatrix.mitigations.differences import same_effect
from bootmatrix.mitigations.linux.cmdline import parameter_name
from bootmatrix.mitigations.linux.evidence import Evidence, mitigation_arguments
from bootmatrix.mitigations.linux.mode_checks import check_mitigations
from bootmatrix.mitigations.linux.parameters import contradict, lint_arguments, may_stop_smt, setting
from bootmatrix.mitigations.linux.switches import ABSENT, IDLE, UNAFFECTED, is_on
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.remarks import Note, Problem, Proof, Remark, check_expected, no_effect

# POSIX extended regular expressions, with no quote or backslash to trouble a shell.
KERNEL_LOG_PATTERN = (
    "[Mm]itigation|[Mm]icrocode|[Cc]ommand line|Malformed early option|Vulnerable|Spectre|RETBleed"
    "|(invalid|too large) for parameter|Failed to set sysctl|= cannot parse"
    "|Speculative (Store|Return)|(MDS|TAA|SRBDS|GDS|ITS|L1TF|VMSCAPE|SMT|tsx):|MMIO Stale Data"
    "|Register File Data|Transient Scheduler|page tables isolation|return thunk|PCID"
)
KERNEL_CONFIG_PATTERN = (
    "^(# )?CONFIG_(MITIGATION_[A-Z0-9_]+|(CPU|SPECULATION)_MITIGATIONS|CPU_(UNRET|IBPB|IBRS)_ENTRY|CPU_SRSO"
    "|PAGE_TABLE_ISOLATION|RETPOLINE|RETHUNK|CALL_DEPTH_TRACKING|X86_INTEL_TSX_MODE_[A-Z]+"
    "|MICROCODE|CMDLINE(_BOOL|_OVERRIDE)?)[= ]"
)
_MALFORMED = re.compile(r"Malformed early option '([^']+)'|(?:invalid|too large) for parameter `([^']+)'")


def verify(
    arguments: list[str], expect: dict[str, str], observed: ObservedState, home: ObservedState | None
) -> Proof:
    """`arguments` are the config's own, and `home` is the host on its default entry."""
    if mistakes := lint_arguments(arguments):
        return Proof(problems=mistakes)
    evidence = Evidence(arguments, expect, observed, home)
    checks = (check_mitigations, check_smt, check_features)
    remarks = [remark for check in checks for remark in check(evidence)]
    remarks += check_expected(expect, observed.vulnerabilities, "but this kernel has no such file.")
    remarks += _check_malformed(arguments, observed.kernel_log)
    remarks += check_inherited(evidence, not any(isinstance(remark, Problem) for remark in remarks))
    if evidence.asked and not remarks and evidence.default and same_effect(observed, evidence.default):
        remarks.append(no_effect(" ".join(evidence.asked), "the host is in the same state without it"))
    return Proof.of(remarks)


def _check_malformed(arguments: list[str], log: list[str]) -> Iterator[Remark]:
    """The kernel also calls working arguments unknown, so only its words for a bad value count."""
    for line in log:
        found = _MALFORMED.search(line)
        name = parameter_name(found[1] or found[2]) if found else None
        for argument in arguments:
            if parameter_name(argument) == name:
                yield Problem(
                    f"{argument} did not take effect: the kernel logged {line!r}. Correct its value."
                )


_IMPOSSIBLE = ("notsupported", "notimplemented")
_SWITCHED_OFF = ("off", "forceoff")


def check_smt(evidence: Evidence) -> Iterator[Remark]:
    asking = list(filter(may_stop_smt, evidence.asked))
    for argument in asking:
        yield from _check_argument(evidence, argument)
    if not asking and evidence.observed.smt_control in _SWITCHED_OFF:
        if any(map(may_stop_smt, evidence.built_in)) or _off_at_home_by_other_means(evidence):
            yield Note("SMT is off although the config does not ask for it, as on the default entry.")
        else:
            yield Problem("SMT is off although the config does not ask for it.")


def _check_argument(evidence: Evidence, argument: str) -> Iterator[Remark]:
    control, active = evidence.observed.smt_control, evidence.observed.smt_active
    running = control not in _SWITCHED_OFF if active is None else active
    if control in _IMPOSSIBLE and not active:
        yield Note(f"{argument} has no effect on SMT here: the CPU has none, or the BIOS turned it off.")
    elif not _must_stop_smt(evidence, argument):
        if running:
            reason = "the kernel turns it off only where a mitigation needs that"
            yield Note(f"{argument} leaves SMT on here: {reason}. Use nosmt to turn it off in any case.")
    elif not control and active is None:
        yield Problem(f"{argument} cannot be proven: this kernel does not report the state of SMT.")
    elif running:
        yield Problem(f"{argument} did not take effect: sibling threads are still online.")
    elif argument in ("nosmt=force", "l1tf=full,force") and control != "forceoff":
        yield Problem(f"{argument} did not take effect: smt/control reads {control!r}, not 'forceoff'.")
    elif argument == "nosmt" and _off_at_home_by_other_means(evidence):
        yield no_effect(argument, "something else turns SMT off on this host too")


def _must_stop_smt(evidence: Evidence, argument: str) -> bool:
    name = setting(argument)[0]
    if name == "nosmt":
        return True
    if name != "mitigations":
        return _needs_smt_off(evidence, name)
    names = ["mds", "tsx_async_abort", "mmio_stale_data", "retbleed"]
    # L1TF's file does not show whether an opt-out or its own parameter has turned it off.
    if not evidence.opt_outs and not evidence.given("l1tf"):
        names.append("l1tf")
    return "no_cross_thread" not in evidence.opt_outs and any(
        _needs_smt_off(evidence, name) for name in names
    )


def _needs_smt_off(evidence: Evidence, name: str) -> bool:
    mode = evidence.mode(name)
    if name == "l1tf":
        return mode not in (ABSENT, UNAFFECTED)
    if name == "retbleed":
        return mode in ("unret", "ibpb") and not evidence.has("stibp")
    return is_on(mode) and not (name == "mds" and "msbds_only" in evidence.observed.bugs)


def _off_at_home_by_other_means(evidence: Evidence) -> bool:
    """Something else can turn SMT off, such as a service that writes to smt/control."""
    home = evidence.home
    if home is None or home.smt_control not in _SWITCHED_OFF:
        return False
    return not any(map(may_stop_smt, mitigation_arguments(home.cmdline)))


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


def check_inherited(evidence: Evidence, state_fits: bool) -> Iterator[Remark]:
    """Where the state does not fit, these arguments are the likely cause and are named with it."""
    for argument in evidence.inherited:
        built_in = argument in evidence.built_in
        origin = (
            f"{argument} is built into the kernel" if built_in else f"The command line also holds {argument}"
        )
        rival = next((asked for asked in evidence.asked if contradict(argument, asked)), None)
        if rival and state_fits:
            yield Note(f"{origin}, which conflicts with {rival}. The config's argument won.")
        elif rival:
            yield Problem(f"{origin}, which conflicts with {rival}.")
        elif built_in and state_fits:
            yield Note(f"{origin}, so it applies to every config.")
        else:
            yield Problem(
                f"{origin}, which the config does not ask for. If it is meant, add it to the config."
            )
