"""Windows as a target. It has no one-shot entry, so its settings are written down first and put back."""

from typing import Literal

from pydantic import ValidationError

from bootmatrix.host.console import read_console
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import GIVEN_UP, HostLostError, find_again, run_with_retries
from bootmatrix.host.remote.scripts import Sections, powershell
from bootmatrix.host.shell import WINDOWS_FOLDER, ConnectionLostError, ModuleError
from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.mitigations.live_changes import windows_changes
from bootmatrix.mitigations.observed import ObservedState, WindowsState
from bootmatrix.targets.interface import Arrival, NextBoot, Survey, Target
from bootmatrix.targets.windows import registry
from bootmatrix.targets.windows.note import NOTE_FILE, WindowsNote
from bootmatrix.targets.windows.preflight import windows_findings
from bootmatrix.targets.windows.probe import read_live_state, read_windows_state
from bootmatrix.targets.windows.restart import HELD_OFF, Reading, Wanted, look, restart_into
from bootmatrix.util.errors import BootmatrixError

# An update that was under way shows only after the first restart.
_MOST_RESTARTS = 3


class Windows(Target):
    system: Literal["windows"] = "windows"
    original: WindowsNote | None = None
    """The settings as they were, once they have been written down."""
    builds: dict[str, str] = {}
    """The build that each set of switched updates has given so far."""

    home_name = "its own settings"
    at_home = "has its own settings"
    back_home = "as it was"
    administrator = "an administrator"
    privilege_remedy = "Connect as a member of Administrators."
    ping_module = "win_ping"

    def survey_script(self) -> str:
        return powershell("windows_note_read") + powershell("probe")

    def read_survey(self, host: Host, facts: Sections) -> Survey:
        state = read_windows_state(facts)
        return Survey(
            findings=windows_findings(facts),
            state=state,
            target=Windows(home=state),
            in_test_boot=bool(facts["windows_note"]),
            loader_title="Windows",
            recovery=["deadline_task"],
        )

    def depart(self, host: Host) -> None:
        """The deadline task is installed when the settings are written down."""

    def cmdline(self, boot: NextBoot) -> str:
        return ""

    def restart(self, host: Host, boot: NextBoot) -> Arrival:
        note = self._note.model_copy(update={"token": boot.token})
        wanted = Wanted.of(boot.windows, note, self.home)
        writing = powershell("note_write", name=NOTE_FILE, text=note.model_dump_json())
        try:
            try:
                back, now = restart_into(host, wanted, look(host, note.registry, writing), settles=True)
            except ConnectionLostError as error:
                failure = f"the connection was lost while it was set up: {error}"
                return Arrival(failure=failure, recovery=find_again(host).reset_by)
        except ModuleError as error:
            return Arrival(failure=str(error))
        except HostLostError as error:
            console = read_console(host.settings, boot.token).end
            return Arrival(failure=str(error), recovery=GIVEN_UP, unsafe=str(error), console=console)
        if token_of(now.sections["dead_man_fired"]) == boot.token:
            failure = "the host came up but could not be reached, so its deadline task restored it"
            return Arrival(failure=failure, recovery="dead_man")
        arrival = Arrival(state=now.state, sections=now.sections, recovery=back.reset_by)
        if back.reset_by:
            arrival.notes.append(f"the restart before this boot hung, and was ended by {back.reset_by}")
        if "unfinished" in now.sections["start_up"]:
            arrival.notes.append("Windows had not come to its logon screen")
        if now.state.windows:
            ours = registry.by_place(HELD_OFF)
            now.state.windows.registry = {
                value.path: value.text for place, value in now.values.items() if place not in ours
            }
        arrival.problems = [*wanted.registry_faults(now), *wanted.apart_from(boot.windows).other_faults(now)]
        if not wanted.updates_to_switch(now):
            arrival.problems += self._build_faults(wanted, now)
        return arrival

    def live_script(self) -> str:
        return registry.reading_script(self._note.registry) + powershell("live_state")

    def live_changes(
        self, proved: ObservedState, now: Sections, asked: str, expect: dict[str, str]
    ) -> list[str]:
        state = read_live_state(now)
        state.registry = {value.path: value.text for value in registry.read_values(now).values()}
        return windows_changes(proved.windows or WindowsState(), state)

    def go_home(self, host: Host) -> bool:
        """It goes by the note on the host, and reads the originals back after a restart."""
        written = run_with_retries(host, powershell("windows_note_read"), "read the original settings")[
            "windows_note"
        ]
        if not written:
            return False
        note = _read_note(written)
        original = Wanted.original(note)
        now = look(host, note.registry)
        for _ in range(_MOST_RESTARTS):
            _, now = restart_into(host, original, now, settles=False)
            if not (faults := [*original.registry_faults(now), *original.other_faults(now)]):
                break
        else:
            raise BootmatrixError(f"its settings are not restored. {' '.join(faults)}".rstrip("."))
        if now.build != note.build:
            host.say(f"its build was {note.build}, and stays {now.build}")
        run_with_retries(
            host, powershell("keys_remove") + powershell("windows_note_close"), "remove the note"
        )
        return True

    @property
    def _note(self) -> WindowsNote:
        if self.original is None:
            raise BootmatrixError("the host's settings have not been written down")
        return self.original

    def _build_faults(self, wanted: Wanted, now: Reading) -> list[str]:
        switched = " ".join(each.kb for each in self._note.updates if each.present != wanted.updates[each.kb])
        earlier = self.builds.setdefault(switched, now.build) if switched else self._note.build
        if now.build == earlier:
            return []
        return [
            f"Windows was updated during the sweep, from the build {earlier} to {now.build}. "
            "Start a new sweep."
        ]


def _read_note(written: str) -> WindowsNote:
    try:
        return WindowsNote.model_validate_json(written)
    except ValidationError as error:
        raise BootmatrixError(
            rf"{WINDOWS_FOLDER}\{NOTE_FILE}, which tells the host's original settings, is damaged. "
            "Set them back by the sweep's host.json, and delete the file"
        ) from error
