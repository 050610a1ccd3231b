"""What one host would get from a source of microcode, found without changing or rebooting it."""

from typing import Any

from bootmatrix.axes.microcode.choice import cpu_id, in_hex, updates_for
from bootmatrix.axes.microcode.floor import Floors, floor_key, logged_floor, read_platform
from bootmatrix.axes.microcode.proof import revisions_of
from bootmatrix.axes.microcode.sources import Source
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.remote.scripts import run_script, script
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.util.errors import BootmatrixError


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
