"""Getting a config's microcode ready on a host, for the BIOS that the host has now."""

import tempfile
import uuid
from pathlib import Path

from bootmatrix.axes.microcode.choice import cpu_id, in_hex, source_of, updates_for
from bootmatrix.axes.microcode.early_image import early_image
from bootmatrix.axes.microcode.floor import NO_LOADER, Floors, floor_key, logged_floor, read_platform
from bootmatrix.axes.microcode.proof import revisions_of
from bootmatrix.experiment.model import Microcode
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import HostLostError
from bootmatrix.host.remote.scripts import Sections, script
from bootmatrix.sweep.departure import Departure
from bootmatrix.sweep.fitting import ReadyMicrocode, as_obstacle
from bootmatrix.targets.linux.one_shot import GIVEN_UP, boot_once, run_with_retries
from bootmatrix.targets.linux.placing import place_for_loader
from bootmatrix.util.errors import BootmatrixError


def why_under_no_bios(host: Host, departure: Departure, microcode: Microcode) -> str:
    """What keeps the microcode from this host whatever its floor."""
    cpu = departure.home.cpu
    if not revisions_of(departure.home):
        return "the host does not report its microcode, so no revision could be proven"
    if microcode.is_the_bios or updates_for(source_of(microcode), cpu, read_platform(_facts(host))):
        return ""
    return (
        f"{microcode} has nothing for this CPU, {cpu_id(cpu)}. "
        "Choose another source, or leave the host out with `only`"
    )


def ready_microcode(host: Host, departure: Departure, microcode: Microcode, bios: str) -> ReadyMicrocode:
    """`bios` is the version that the host has now. Learning its floor may cost a test boot."""
    floor = _floor_of(host, departure, bios)
    if microcode.is_the_bios:
        return ReadyMicrocode(revisions=[floor])
    key = f"{microcode} over {floor}"
    if key not in departure.microcode:
        ready = ReadyMicrocode()
        with as_obstacle(ready):
            _place(host, departure, microcode, floor, f"BIOS {bios}".strip(), ready)
        departure.microcode[key] = ready
    return departure.microcode[key]


def _floor_of(host: Host, departure: Departure, bios: str) -> int:
    key = floor_key(departure.home, bios)
    if key not in departure.floors:
        floors = Floors.read(_facts(host))
        logged = logged_floor(departure.home) if bios == departure.home.bios else None
        floor = floors.get(key) if logged is None else logged
        if floor is None:
            floor = _boot_without_loader(host, departure, bios)
        if floors.get(key) != floor:
            Floors(floors | {key: floor}).write(host)
        departure.floors[key] = floor
    return departure.floors[key]


def forget_floor(host: Host, departure: Departure, bios: str) -> None:
    """For one that a boot has shown to be wrong."""
    key, floors = floor_key(departure.home, bios), Floors.read(_facts(host))
    departure.floors.pop(key, None)
    floors.pop(key, None)
    floors.write(host)


def _place(
    host: Host, departure: Departure, microcode: Microcode, floor: int, bios: str, ready: ReadyMicrocode
) -> None:
    source, cpu, platform = source_of(microcode), departure.home.cpu, read_platform(_facts(host))
    updates = updates_for(source, cpu, platform, floor)
    revisions = sorted({update.revision for update in updates})
    if not updates:
        needed = min(update.lowest_bios_revision for update in updates_for(source, cpu, platform))
        raise BootmatrixError(
            f"{microcode} needs a BIOS that loads microcode {needed:#x} or later, and {bios} loads {floor:#x}"
        )
    if revisions[-1] < floor:
        raise BootmatrixError(
            f"{microcode} has microcode {in_hex(revisions)} for this CPU, below the {floor:#x} that "
            f"{bios} loads. Only an older BIOS can go lower"
        )
    ready.revisions = [revision for revision in revisions if revision >= floor]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "image").write_bytes(early_image(updates))
        ready.early_image = place_for_loader(host, departure.kernels, Path(folder, "image"), "microcode")


def _facts(host: Host) -> Sections:
    return run_with_retries(host, script("floors_read"), "read the BIOS's microcode")


def _boot_without_loader(host: Host, departure: Departure, bios: str) -> int:
    host.say(f"booting once with {NO_LOADER}, to learn the microcode of BIOS {bios}".strip())
    cmdline = departure.cmdline([NO_LOADER], f"floor.{uuid.uuid4().hex[:8]}")
    arrival = boot_once(host, departure.linux_loader, cmdline)
    if arrival.failure or arrival.state is None or not revisions_of(arrival.state):
        kind = HostLostError if arrival.recovery == GIVEN_UP else BootmatrixError
        cause = departure.home.secrets().blank(arrival.failure) or "it reported no microcode"
        raise kind(f"the boot with {NO_LOADER} failed: {cause}")
    return max(revisions_of(arrival.state))
