"""All that one boot of a Windows host must have, and the steps from what it has to that."""

from dataclasses import dataclass, replace

from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.recovery import Return, reboot, run_with_retries
from bootmatrix.host.remote.scripts import Sections, powershell
from bootmatrix.host.shell import ModuleError
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows.recipes import registry_for
from bootmatrix.mitigations.windows.settings import RegistryValue, WindowsSettings
from bootmatrix.targets.interface import START_UP_SECONDS, longest_settling, read_load, settle_script
from bootmatrix.targets.windows import registry, updates
from bootmatrix.targets.windows.note import WindowsNote
from bootmatrix.targets.windows.probe import read_windows_state
from bootmatrix.util.errors import BootmatrixError

HELD_OFF = (
    RegistryValue(
        key=r"HKLM\SOFTWARE\Policies\Microsoft\Windows\WindowsUpdate\AU",
        name="NoAutoUpdate",
        kind="dword",
        data=1,
    ),
    # Fast Startup would resume the old kernel after a power cycle.
    RegistryValue(
        key=r"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Power",
        name="HiberbootEnabled",
        kind="dword",
        data=0,
    ),
)


@dataclass(frozen=True)
class Reading:
    state: ObservedState
    values: registry.Values
    sections: Sections

    @property
    def hotfixes(self) -> list[str]:
        if not (self.state.windows and self.state.windows.hotfixes_known):
            raise BootmatrixError("Get-HotFix does not list the host's updates. Run it there to see why")
        return self.state.windows.hotfixes

    @property
    def power_plan(self) -> str:
        return self.state.windows.power_plan if self.state.windows else ""

    @property
    def build(self) -> str:
        return self.state.windows.build if self.state.windows else ""


@dataclass(frozen=True)
class Wanted:
    values: registry.Values
    power_plan: str
    updates: dict[str, bool]

    @classmethod
    def original(cls, note: WindowsNote) -> "Wanted":
        return cls(
            registry.by_place(note.registry),
            note.power_plan,
            {each.kb: each.present for each in note.updates},
        )

    @classmethod
    def of(cls, settings: WindowsSettings, note: WindowsNote, home: ObservedState) -> "Wanted":
        """What the config leaves out is as it was before the sweep."""
        original = cls.original(note)
        return cls(
            original.values | registry.by_place([*HELD_OFF, *registry_for(settings, home)]),
            settings.power_plan or original.power_plan,
            original.updates | {each.kb: each.present for each in settings.updates},
        )

    def apart_from(self, settings: WindowsSettings) -> "Wanted":
        """Without the power plan and the updates that a config names, since its proof checks those."""
        named = {each.kb for each in settings.updates}
        others = {kb: present for kb, present in self.updates.items() if kb not in named}
        return Wanted(self.values, "" if settings.power_plan else self.power_plan, others)

    def updates_to_switch(self, now: Reading) -> dict[str, bool]:
        return {kb: present for kb, present in self.updates.items() if present != (kb in now.hotfixes)}

    def registry_faults(self, now: Reading) -> list[str]:
        return [
            f"{value.path} is {now.values[registry.place_of(value)].text}, and {value.text} was wanted."
            for value in registry.differing(self.values, now.values)
        ]

    def other_faults(self, now: Reading) -> list[str]:
        faults = [
            f"{kb} is {'not ' * present}installed." for kb, present in self.updates_to_switch(now).items()
        ]
        if self.power_plan and now.power_plan != self.power_plan:
            faults.append(
                f"The power plan is {now.power_plan or 'unknown'}, and {self.power_plan} was wanted."
            )
        return faults


def look(
    host: Host, values: list[RegistryValue], first: str = "", last: str = "", waiting_seconds: int = 0
) -> Reading:
    """`first` and `last` are scripts for the same call, which take up to `waiting_seconds`."""
    text = first + registry.reading_script(values) + powershell("probe") + last
    sections = run_with_retries(host, text, "read the state", SCRIPT_SECONDS + waiting_seconds)
    return Reading(read_windows_state(sections), registry.read_values(sections), sections)


def restart_into(host: Host, wanted: Wanted, now: Reading, *, settles: bool) -> tuple[Return, Reading]:
    for value in registry.differing(wanted.values, now.values):
        registry.set_value(host, value)
    if wanted.power_plan and wanted.power_plan != now.power_plan:
        reply = host.shell.run(powershell("power_plan_set", guid=wanted.power_plan), SCRIPT_SECONDS)
        if reply.status:
            raise ModuleError(f"the power plan could not be set: {' '.join(reply.output.split()[-30:])}")
    start_up_seconds = START_UP_SECONDS
    if switched := wanted.updates_to_switch(now):
        # Removals first: an update cannot go in under one that replaces it.
        for kb in sorted(switched, key=switched.__getitem__):
            updates.switch(host, kb, present=switched[kb])
        # A reset while Windows works on an update can leave it unable to start.
        start_up_seconds = max(host.settings.reboot_timeout, updates.UPDATE_SECONDS)
        host = replace(host, settings=host.settings.model_copy(update={"reboot_timeout": start_up_seconds}))
    back = reboot(host, now.state.boot_id)
    starting = powershell("start_up", start_up_seconds=start_up_seconds) + powershell("dead_man_read")
    # After the probe, which itself wakes services.
    settling, waiting_seconds = (
        settle_script(host) if settles else "",
        start_up_seconds + longest_settling(host),
    )
    now = look(host, list(wanted.values.values()), starting, settling, waiting_seconds)
    now.state.load_percent = read_load(now.sections)
    return back, now
