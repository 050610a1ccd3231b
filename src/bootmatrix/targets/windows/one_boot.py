"""One boot of a Windows host: write down, apply, restart, and see what came up."""

from dataclasses import dataclass, field

from bootmatrix.host.console import read_console
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import HostLostError, find_again
from bootmatrix.host.remote.scripts import powershell
from bootmatrix.host.shell import ConnectionLostError, ModuleError
from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.targets.linux.one_shot import GIVEN_UP, Arrival
from bootmatrix.targets.windows import registry
from bootmatrix.targets.windows.note import NOTE_FILE, WindowsNote
from bootmatrix.targets.windows.target import HELD_OFF, Reading, Target, look, restart_into


@dataclass(frozen=True)
class Restarted:
    arrival: Arrival
    problems: list[str] = field(default_factory=list)


def boot_into(
    host: Host, settings: WindowsSettings, target: Target, note: WindowsNote, builds: dict[str, str]
) -> Restarted:
    """`builds` has the build that each set of updates has given so far, and is added to."""
    token = note.token
    writing = powershell("note_write", name=NOTE_FILE, text=note.model_dump_json())
    try:
        try:
            before = look(host, note.registry, writing)
            back, now = restart_into(host, target, before, settles=True)
        except ConnectionLostError as error:
            back = find_again(host)
            return Restarted(
                Arrival(
                    failure=f"the connection was lost while it was set up: {error}", recovery=back.reset_by
                )
            )
    except ModuleError as error:
        return Restarted(Arrival(failure=str(error)))
    except HostLostError as error:
        console = read_console(host.settings, token).end
        return Restarted(Arrival(failure=str(error), recovery=GIVEN_UP, unsafe=str(error), console=console))
    if token_of(now.sections["dead_man_fired"]) == token:
        failure = "the host came up but could not be reached, so its deadline task restored it"
        return Restarted(Arrival(failure=failure, recovery="dead_man"))
    arrival = Arrival(state=now.state, recovery=back.reset_by)
    if back.reset_by:
        arrival.notes.append(f"the restart before this boot hung, and was ended by {back.reset_by}")
    if "unfinished" in now.sections["start_up"]:
        arrival.notes.append("Windows had not come to its logon screen")
    if now.state.windows:
        ours = registry.by_place(HELD_OFF)
        now.state.windows.registry = {
            value.path: value.text for place, value in now.values.items() if place not in ours
        }
    faults = [*target.registry_faults(now), *target.apart_from(settings).other_faults(now)]
    if not target.updates_to_switch(now):
        faults += _build_faults(target, note, builds, now)
    return Restarted(arrival, faults)


def _build_faults(target: Target, note: WindowsNote, builds: dict[str, str], now: Reading) -> list[str]:
    switched = " ".join(each.kb for each in note.updates if each.present != target.updates[each.kb])
    earlier = builds.setdefault(switched, now.build) if switched else note.build
    if now.build == earlier:
        return []
    return [
        f"Windows was updated during the sweep, from the build {earlier} to {now.build}. Start a new sweep."
    ]
