"""The kernel's answer against the mitigations that a config asks for, or leaves at their default."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bootmatrix.mitigations.decode import decode_vulnerability, plain
from bootmatrix.mitigations.linux.checks.expectations import holds
from bootmatrix.mitigations.linux.checks.remarks import Note, Problem, Remark, no_effect
from bootmatrix.mitigations.windows.evidence import WindowsEvidence
from bootmatrix.mitigations.windows.facts import Verdict
from bootmatrix.mitigations.windows.obstacles import Reading, read_switches
from bootmatrix.mitigations.windows.recipes import defaults_of, override_for
from bootmatrix.mitigations.windows.statuses import status_lines
from bootmatrix.mitigations.windows.switches import NEEDS, switches_in

_NOT_OBEYED = (
    "Windows did not follow the override. Look for a policy or a tool that sets it at start-up, "
    "or give `override` and `mask` yourself."
)


def check_mitigations(evidence: WindowsEvidence) -> Iterator[Remark]:
    readings = read_switches(evidence.facts, evidence.observed, evidence.windows)
    for name, reading in readings.items():
        wanted = evidence.wanted.get(name)
        # What is said of Spectre v2 covers its parts.
        if name in NEEDS and not readings["spectre_v2"].is_on:
            continue
        if wanted is None:
            yield from _check_default(name, reading, evidence)
        elif wanted:
            yield from _check_on(name, reading, evidence)
        else:
            yield from _check_off(name, reading, evidence)
    if evidence.settings.mitigations == "off":
        statuses = evidence.observed.vulnerabilities
        for name in (name for name in statuses if decode_vulnerability(name, statuses[name]).active):
            yield Note(f"mitigations: off does not turn everything off: {evidence.reads(name)}.")


def _check_on(name: str, reading: Reading, evidence: WindowsEvidence) -> Iterator[Remark]:
    if reading.is_on:
        return
    if reading.is_needless:
        yield from _needless(name, evidence, "the CPU does not need it")
    elif reading.cannot_start and not (name == "spectre_v2" and evidence.facts.bti_off_by_policy):
        yield _unless_expected(f"{name} on", reading.cannot_start, reading, reading.when_on, evidence)
    else:
        yield Problem(
            f"The config asks for {name} on, but {evidence.reads(reading.vulnerability)}. {_NOT_OBEYED}"
        )


def _check_off(name: str, reading: Reading, evidence: WindowsEvidence) -> Iterator[Remark]:
    if reading.is_on and reading.cannot_stop:
        yield _unless_expected(f"{name} off", reading.cannot_stop, reading, reading.when_off, evidence)
    elif reading.is_on:
        yield Problem(
            f"The config asks for {name} off, but {evidence.reads(reading.vulnerability)}. {_NOT_OBEYED}"
        )
    elif name == "gds" and evidence.facts.gds in (None, Verdict.UNKNOWN):
        # This mitigation is all in the microcode, and runs whether or not Windows knows of it.
        reason = "this build of Windows does not report it. Install a cumulative update that does"
        yield _unless_expected("gds off", reason, reading, reading.when_off, evidence)
    elif reading.is_needless:
        yield from _needless(name, evidence, "the CPU does not need it")
    elif reading.cannot_start and name != "retpoline":
        yield from _needless(name, evidence, reading.cannot_start.partition(". ")[0])


def _check_default(name: str, reading: Reading, evidence: WindowsEvidence) -> Iterator[Remark]:
    default = (defaults_of(evidence.windows) | {"ssbd": False}).get(name)
    if default is None or (reading.is_needless and not reading.is_on):
        return
    reads, is_expected = evidence.reads(reading.vulnerability), reading.vulnerability in evidence.expect
    if reading.is_on:
        override, mask = override_for(evidence.settings, evidence.observed)
        if switches_in(override or 0, mask or 0, evidence.observed.cpu.vendor).get(name) is False:
            yield Problem(
                f"The override keeps {name} off, as Windows Server does, but {reads}. {_NOT_OBEYED}"
            )
        elif name == "ssbd" and not is_expected:
            yield Problem(f"The config does not ask for ssbd, but {reads}. If it is meant, add `ssbd: on`.")
    elif not default:
        if name != "ssbd":
            yield Note(
                f"{name} is off, which is the default of this Windows Server. `{name}: on` turns it on."
            )
    elif reading.cannot_start and not (name == "spectre_v2" and evidence.facts.bti_off_by_policy):
        yield Note(f"{name} is off, because {reading.cannot_start}.")
    elif not is_expected:
        yield Problem(
            f"The config leaves {name} at its default, which is on, but {reads}. "
            f"Look for a policy or a tool that sets the override at start-up. "
            f"If it is meant, add `{name}: off`."
        )


def _needless(name: str, evidence: WindowsEvidence, reason: str) -> Iterator[Note]:
    if name in evidence.settings.switches:
        yield no_effect(evidence.written(name), reason)


def _unless_expected(
    asked: str, obstacle: str, reading: Reading, if_obeyed: dict[str, Any], evidence: WindowsEvidence
) -> Remark:
    """Only an expectation that tells this state from the one asked for accepts it."""
    name = reading.vulnerability
    status, expected = evidence.observed.vulnerabilities[name], evidence.expect.get(name, "")
    obeyed = status_lines(replace(evidence.facts, **if_obeyed))[name]
    is_whole_status = plain(expected) == plain(status)
    if is_whole_status or (expected and holds(status, expected) and not holds(obeyed, expected)):
        return Note(f"The config asks for {asked} and, as it expects, {evidence.reads(name)}.")
    return Problem(
        f"The config asks for {asked}, but {obstacle}. "
        f'If this is the case under test, add `expect: {{{name}: "{status}"}}`.'
    )
