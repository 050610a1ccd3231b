"""The revision that a BIOS loads. Linux loads only newer microcode, so no boot can go below it."""

import re

from bootmatrix.host.host import Host
from bootmatrix.host.recovery import run_with_retries
from bootmatrix.host.remote.scripts import Sections, script
from bootmatrix.mitigations.observed import ObservedState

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
