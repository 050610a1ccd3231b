"""Windows as a target. It has no one-shot entry, so its settings are written down first and put back."""

from typing import Literal

from pydantic import ValidationError

from bootmatrix.host.commands import read_console
from bootmatrix.host.findings import Finding, logged_in
from bootmatrix.host.host import Host
from bootmatrix.host.people import busy, spares_work
from bootmatrix.host.recovery import GIVEN_UP, HostLostError, find_again, run_with_retries
from bootmatrix.host.shell import WINDOWS_FOLDER, ConnectionLostError, ModuleError, Sections, Shell
from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.mitigations.live_changes import windows_changes
from bootmatrix.mitigations.observed import ObservedState, WindowsState
from bootmatrix.mitigations.windows.recipes import HELD_OFF, registry_for
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.targets.interface import (
    Arrival,
    Delivery,
    Installed,
    NextBoot,
    Survey,
    Target,
    Toolchain,
    WorkloadError,
)
from bootmatrix.targets.windows import workloads
from bootmatrix.targets.windows.drills import WindowsDrills
from bootmatrix.targets.windows.powershell import powershell
from bootmatrix.targets.windows.probe import read_live_state, read_windows_state
from bootmatrix.targets.windows.restart import (
    NOTE_FILE,
    OriginalUpdate,
    Reading,
    Wanted,
    WindowsNote,
    by_place,
    read_host,
    read_values,
    registry_script,
    restart_into,
    upload_update,
)
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable, quoted

# An update that was under way shows only after the first restart.
_MOST_RESTARTS = 3


class Windows(Target):
    system: Literal["windows"] = "windows"
    original: WindowsNote | None = None
    """It holds the settings as they were, once they have been written down."""
    builds: dict[str, str] = {}
    """It holds the build that each set of switched updates has given so far."""

    home_name = "its own settings"
    at_home = "has its own settings"
    back_home = "as it was"
    administrator = "an administrator"
    privilege_remedy = "Connect as a member of Administrators."
    ping_module = "win_ping"
    self_reset_cause = "it restarted by itself, after a crash, an update or a power cut"
    script = staticmethod(powershell)
    script_options = ("windows_script", "windows_run", "script", "run")
    script_argument = "windows"
    source_arguments = ("windows", "source")
    takes_programs = True
    # With the time of the build in it, the same program would be recorded as a new version.
    toolchain = Toolchain(
        "MinGW",
        ("x86_64-w64-mingw32-gcc",),
        "gcc-mingw-w64-x86-64-win32",
        ("-Wl,--no-insert-timestamp",),
        ".exe",
    )
    drills = WindowsDrills()
    extra_run_seconds = workloads.EXTRA_SECONDS

    def observe(self, host: Host) -> ObservedState:
        return read_windows_state(host.run(powershell("probe"), "read the state"))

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

    def visitors(self, sections: Sections) -> list[str]:
        return list(map(printable, _logins(sections)))

    def prepare(self, host: Host) -> None:
        """The deadline task is installed when the settings are written down."""

    def write_down(self, host: Host, wanted: list[WindowsSettings | None]) -> WindowsNote:
        """Notes the originals of all that the settings touch. The host gets the note at its first change."""
        given = [settings for settings in wanted if settings]
        touched = [*HELD_OFF, *(value for settings in wanted for value in registry_for(settings, self.home))]
        now = read_host(host, list(by_place(touched).values()))
        named = [update for settings in given for update in settings.updates]
        for update in {each.kb: each for each in named if each.present != (each.kb in now.hotfixes)}.values():
            upload_update(host, update)
        timer = powershell(
            "dead_man", seconds=host.settings.dead_man_seconds, spares_work=int(spares_work(host))
        )
        program = powershell("busy") + powershell("keys_remove") + timer
        installing = powershell("dead_man_install", program=program, task=_TASK)
        host.run(installing, "install the deadline task")
        names = sorted({each.kb for each in named})
        self.original = WindowsNote(
            build=now.build,
            registry=list(now.values.values()),
            missing_keys=sorted(set(now.sections["missing_keys"].splitlines())),
            power_plan=now.power_plan if any(settings.power_plan for settings in given) else "",
            updates=[OriginalUpdate(kb=kb, present=kb in now.hotfixes) for kb in names],
        )
        return self.original

    def cmdline(self, boot: NextBoot) -> str:
        return ""

    def restart(self, host: Host, boot: NextBoot) -> Arrival:
        note = self._note.model_copy(update={"token": boot.token})
        wanted = Wanted.of(boot.windows, note, self.home)
        writing = powershell("note_write", name=NOTE_FILE, text=note.model_dump_json())
        try:
            try:
                back, now = restart_into(host, wanted, read_host(host, note.registry, writing), settles=True)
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
            ours = by_place(HELD_OFF).keys() - by_place(registry_for(boot.windows, self.home)).keys()
            now.state.windows.registry = {
                value.path: value.text for place, value in now.values.items() if place not in ours
            }
        arrival.problems = [*wanted.registry_faults(now), *wanted.apart_from(boot.windows).other_faults(now)]
        if not wanted.updates_to_switch(now):
            arrival.problems += self._build_faults(wanted, now)
        return arrival

    def live_script(self) -> str:
        return registry_script(self._note.registry) + powershell("live_state")

    def live_changes(
        self, proved: ObservedState, now: Sections, asked: str, expect: dict[str, str]
    ) -> list[str]:
        state = read_live_state(now)
        state.registry = {value.path: value.text for value in read_values(now).values()}
        return windows_changes(proved.windows or WindowsState(), state)

    def go_home(self, host: Host) -> bool:
        """It goes by the note on the host, and reads the originals back after a restart."""
        sections = run_with_retries(host, powershell("windows_note_read"), "read the original settings")
        if not (written := sections["windows_note"]):
            return False
        note = _read_note(written)
        original = Wanted.original(note)
        now = read_host(host, note.registry)
        for _ in range(_MOST_RESTARTS):
            _, now = restart_into(host, original, now, settles=False)
            if not (faults := [*original.registry_faults(now), *original.other_faults(now)]):
                break
        else:
            raise BootmatrixError(f"its settings are not restored. {' '.join(faults)}".rstrip("."))
        if now.build != note.build:
            host.say(f"its build was {note.build}, and stays {now.build}")
        closing = powershell("keys_remove") + powershell("windows_note_close")
        run_with_retries(host, closing, "remove the note")
        return True

    def install_files(self, shell: Shell, delivery: Delivery, role: str, machine: str = "") -> Installed:
        return workloads.install_files(shell, delivery, role)

    def install_script(self, shell: Shell, name: str, content: bytes) -> tuple[Installed, str]:
        return workloads.install_script(shell, name, content)

    def runs_script(self, role_script: str, environment: dict[str, str], **variables: str | int) -> str:
        return workloads.runs_script(role_script, environment, **variables)

    def work_directory(self, usual: str, windows_folder: object) -> str:
        folder = usual if windows_folder is None else str(windows_folder)
        if fault := workloads.fault_as_folder(folder):
            raise WorkloadError(f"the work directory {printable(quoted(folder))} {fault.rstrip('.')}")
        return folder.replace("/", "\\")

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


def windows_findings(facts: Sections) -> list[Finding]:
    findings = []
    # Beside a note, the pending restart is a dead sweep's own.
    if facts["pending_restart"] and not facts["windows_note"]:
        findings.append(
            Finding("pending_boot", "Windows waits for a restart to finish an update", "Restart it.")
        )
    if facts["bitlocker"].startswith("unknown"):
        problem = f"whether BitLocker protects the system drive is {facts['bitlocker']}".rstrip(".")
        findings.append(Finding("encryption", problem, "Run: manage-bde -status"))
    elif drive := facts["bitlocker"]:
        problem = f"BitLocker protects {drive}, so a restart may stop for its PIN or its recovery key"
        remedy = f"Suspend it with: manage-bde -protectors -disable {drive} -RebootCount 0."
        findings.append(Finding("encryption", problem, remedy))
    return findings + logged_in(_logins(facts)) + busy(facts)


def _logins(facts: Sections) -> list[str]:
    # The account that logs on by itself is there for games, and is nobody.
    automatic, names = _account(facts["auto_logon"]), map(str.strip, facts["logins"].splitlines())
    return [name for name in names if name and _account(name) != automatic]


def _account(name: str) -> str:
    return name.rpartition("\\")[2].casefold()


# The deadline task restores a Windows host that has lost its controller.
_ARGUMENTS = rf"-NoProfile -NonInteractive -ExecutionPolicy Bypass -File {WINDOWS_FOLDER}\dead-man.ps1"
# By default a task is ended after three days, and does not start on batteries.
_TASK = f"""<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>Restores the host after a dead sweep.</Description></RegistrationInfo>
  <Triggers><BootTrigger><Enabled>true</Enabled></BootTrigger></Triggers>
  <Principals>
    <Principal id="System"><UserId>S-1-5-18</UserId><RunLevel>HighestAvailable</RunLevel></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>StopExisting</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions Context="System">
    <Exec>
      <Command>powershell.exe</Command>
      <Arguments>{_ARGUMENTS}</Arguments>
    </Exec>
  </Actions>
</Task>
"""
