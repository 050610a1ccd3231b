"""What one host would get from a source of microcode, found without changing or rebooting it."""

from typing import Any

from bootmatrix.errors import BootmatrixError
from bootmatrix.experiment.model import VENDOR_NAMES
from bootmatrix.hosts.host import SCRIPT_SECONDS, Host
from bootmatrix.lab.microcode_floor import Floors, floor_key, logged_floor, read_platform
from bootmatrix.microcode.choice import cpu_id, in_hex, updates_for
from bootmatrix.microcode.proof import revisions_of
from bootmatrix.microcode.sources import Source
from bootmatrix.remote.scripts import run_script, script
from bootmatrix.state.observed import ObservedState


def offer_data(host: Host, state: ObservedState, source: Source) -> dict[str, Any]:
    if host.is_windows:
        raise BootmatrixError("gets nothing: microcode on Windows comes from an update or from the BIOS")
    facts = run_script(host.shell, script("floors_read"), SCRIPT_SECONDS, "read the BIOS's microcode")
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


def offer_text(data: dict[str, Any]) -> str:
    revisions = " or ".join(data["revisions"])
    vendor = VENDOR_NAMES.get(data["vendor"], data["vendor"])
    gets = {
        "other_vendor": f"gets nothing, since its CPU is {vendor}'s",
        "nothing": "gets nothing, since no update is for its CPU",
        "needs_newer_bios": "gets nothing, since its update needs a newer BIOS",
        "below_floor": f"cannot go down to {revisions}",
        "loadable": f"would get {revisions}",
    }[data["verdict"]]
    floor = f"its BIOS loads {data['floor']}" if data["floor"] else "its BIOS's revision is not known yet"
    return f"{gets} (CPU {data['cpu']}, now {' and '.join(data['running']) or 'unknown'}; {floor})"
