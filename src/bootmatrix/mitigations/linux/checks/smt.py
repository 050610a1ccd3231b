"""Whether sibling threads are online exactly when the config has them so."""

from collections.abc import Iterator

from bootmatrix.mitigations.linux.checks.evidence import Evidence, mitigation_arguments
from bootmatrix.mitigations.linux.checks.modes import ABSENT, UNAFFECTED, is_on
from bootmatrix.mitigations.linux.checks.remarks import Note, Problem, Remark, no_effect
from bootmatrix.mitigations.linux.known import setting
from bootmatrix.mitigations.linux.parameters import may_stop_smt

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
    """Such as a service that writes to smt/control."""
    home = evidence.home
    if home is None or home.smt_control not in _SWITCHED_OFF:
        return False
    return not any(map(may_stop_smt, mitigation_arguments(home.cmdline)))
