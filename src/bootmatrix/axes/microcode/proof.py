"""Whether every CPU runs the revision that was asked for."""

import re

from bootmatrix.axes.microcode.choice import in_hex
from bootmatrix.mitigations.observed import ObservedState

_COMPLAINTS = ("fail", "error", "no sha256", "invalid")


def revisions_of(state: ObservedState) -> list[int]:
    return sorted({int(text, 16) for text in state.microcode if re.fullmatch("(0x)?[0-9a-fA-F]+", text)})


def microcode_problem(wanted: list[int], state: ObservedState) -> str:
    observed = revisions_of(state)
    if len(observed) == 1 and observed[0] in wanted:
        return ""
    if len(observed) > 1:
        seen = f"the CPUs differ: {in_hex(observed, ' and ')}"
    else:
        seen = f"the CPUs have {in_hex(observed) or 'none that they report'}"
    return (
        f"Microcode {in_hex(wanted)} was wanted, and {seen}. {_likely_cause(wanted, observed, state)}".strip()
    )


def _likely_cause(wanted: list[int], observed: list[int], state: ObservedState) -> str:
    about_microcode = (line for line in state.kernel_log if line.startswith("microcode:"))
    if line := next(
        (each for each in about_microcode if any(word in each.lower() for word in _COMPLAINTS)), ""
    ):
        return f"The kernel logged {line!r}."
    if state.simulated:
        return "A guest cannot load microcode."
    if (state.kernel_config or {}).get("CONFIG_MICROCODE") == "n":
        return f"Kernel {state.kernel} was built without CONFIG_MICROCODE."
    if observed and observed[0] > max(wanted):
        return "The BIOS, or microcode built into the kernel, is newer."
    return "The kernel may lack its microcode loader, or the CPU refused the update." if observed else ""
