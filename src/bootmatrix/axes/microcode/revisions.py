"""The revision that a BIOS loads. Linux loads only newer microcode, so no boot can go below it."""

import re
from pathlib import Path
from typing import Any

from bootmatrix.axes.microcode.keys import cpu_id, in_hex, updates_for
from bootmatrix.axes.microcode.sources import Source
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.recovery import run_with_retries
from bootmatrix.host.shell import Sections, run_script
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.shell import script
from bootmatrix.util.errors import BootmatrixError

NO_LOADER = "dis_ucode_ldr"
_FILE = "microcode-floors"
_UPDATED_FROM = re.compile(r"microcode: (?:Updated early from:|updated early:) (0x[0-9a-f]+)")


class Floors(dict[str, int]):
    """Kept on the host, by CPU and BIOS version."""

    @classmethod
    def read(cls, sections: Sections) -> "Floors":
        rows = re.findall(r"^(0x[0-9a-f]+) (.*)$", sections["floors"], re.MULTILINE)
        return cls({key.strip(): int(revision, 16) for revision, key in rows})

    def write(self, host: Host) -> None:
        text = "\n".join(f"{revision:#x} {key}" for key, revision in self.items())
        run_with_retries(host, script("note_write", name=_FILE, text=text), "write down the BIOS's microcode")


def floors_script() -> str:
    return script(Path(__file__).with_name("floors_read"))


def floor_key(state: ObservedState, bios: str) -> str:
    cpu = state.cpu
    return f"{cpu.vendor} {cpu.family} {cpu.model} {cpu.stepping} {bios}".strip()


def logged_floor(state: ObservedState) -> int | None:
    """A kernel that updated the microcode may tell from what. Silence proves nothing."""
    found = _UPDATED_FROM.search("\n".join(state.kernel_log))
    return int(found[1], 16) if found else None


def read_platform(sections: Sections) -> int | None:
    text = sections["platform"]
    return int(text, 16) if re.fullmatch("0x[0-9a-f]+", text) else None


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


def offer_data(host: Host, state: ObservedState, source: Source) -> dict[str, Any]:
    if host.settings.system != "linux":
        raise BootmatrixError("gets nothing: microcode on Windows comes from an update or from the BIOS")
    facts = run_script(host.shell, floors_script(), SCRIPT_SECONDS, "read the BIOS's microcode")
    floor = logged_floor(state) or Floors.read(facts).get(floor_key(state, state.bios))
    platform = read_platform(facts)
    offered = sorted({update.revision for update in updates_for(source, state.cpu, platform, floor)})
    if not offered and updates_for(source, state.cpu, platform):
        verdict = "needs_newer_bios"
    elif not offered:
        is_foreign = all(update.vendor != state.cpu.vendor for update in source.updates)
        verdict = "other_vendor" if is_foreign else "nothing"
    else:
        verdict = "below_floor" if floor is not None and max(offered) < floor else "loadable"
    return {
        "vendor": state.cpu.vendor,
        "cpu": cpu_id(state.cpu),
        "running": [f"{revision:#x}" for revision in revisions_of(state)],
        "floor": None if floor is None else in_hex([floor]),
        "revisions": [f"{revision:#x}" for revision in offered],
        "verdict": verdict,
    }
