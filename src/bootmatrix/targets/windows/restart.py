"""Takes a Windows host from the settings that it has to those that one boot must have."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.recovery import Return, reboot, run_with_retries
from bootmatrix.host.shell import WINDOWS_FOLDER, ModuleError, Sections
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows.recipes import HELD_OFF, registry_for
from bootmatrix.mitigations.windows.settings import REGISTRY_BITS, RegistryValue, Update, WindowsSettings
from bootmatrix.targets.interface import (
    FOR_START_UP,
    START_UP_SECONDS,
    longest_settling,
    read_load,
    settle_script,
)
from bootmatrix.targets.windows.powershell import powershell
from bootmatrix.targets.windows.probe import read_windows_state
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.waiting import waiting

NOTE_FILE = "windows.json"


class OriginalUpdate(BaseModel):
    kb: str
    present: bool


class WindowsNote(BaseModel):
    """Holds a host's original settings. It is kept on the host, where the deadline task reads it too."""

    build: str
    registry: list[RegistryValue]
    missing_keys: list[str] = []
    power_plan: str = ""
    """It is empty if no config sets a power plan."""
    updates: list[OriginalUpdate] = []
    token: str = ""
    """It is the token of the boot under way."""


Values = dict[str, RegistryValue]
"""The values are keyed by their `identity`."""


def by_place(values: Iterable[RegistryValue]) -> Values:
    return {value.identity: value for value in values}


def registry_script(values: Iterable[RegistryValue]) -> str:
    wanted = [{"key": value.key, "name": value.name} for value in values]
    return powershell("registry_read", wanted=json.dumps(wanted))


def read_values(sections: Sections) -> Values:
    return by_place(_value(json.loads(line)) for line in sections["registry_values"].split("\n") if line)


def differing(wanted: Values, present: Values) -> list[RegistryValue]:
    return [value for place, value in wanted.items() if _content(value) != _content(present[place])]


def set_value(host: Host, value: RegistryValue) -> None:
    # With no name at all, `state: absent` would delete the whole key.
    place = {"path": value.key.replace("HKLM\\", "HKLM:\\", 1), "name": value.name, "delete_key": False}
    is_bytes = value.kind == "binary" and value.data is not None
    data = list(bytes.fromhex(str(value.data))) if is_bytes else value.data
    content = {"state": "absent"} if data is None else {"data": data, "type": value.kind}
    if data == [] and value.kind == "multistring":
        # Given an empty list, win_regedit writes nothing. Given no data, it writes an empty list.
        del content["data"]
    host.module("ansible.windows.win_regedit", place | content, SCRIPT_SECONDS)


def _value(found: dict[str, Any]) -> RegistryValue:
    # .NET gives these signed.
    if found["kind"] in REGISTRY_BITS and found["data"] is not None:
        found["data"] %= 1 << REGISTRY_BITS[found["kind"]]
    try:
        return RegistryValue.model_validate(found)
    except ValidationError:
        raise BootmatrixError(
            f"{found['key']}\\{found['name']} is of the kind '{found['kind']}', which could not be restored. "
            "Leave that value out of the experiment"
        ) from None


def _content(value: RegistryValue) -> tuple[object, ...]:
    return () if value.data is None else (value.kind, value.data)


UPDATE_SECONDS = 2 * 3600
"""This is the time limit for one update, and for the restart that finishes it."""


def why_no_switch(update: Update, installed: list[str]) -> str:
    if update.file or update.present == (update.kb in installed):
        return ""
    purpose = "to install it" if update.present else "to put it back afterwards"
    return (
        f"{update.kb} is {'not ' * update.present}installed, and its .msu is needed {purpose}. Name the file"
    )


def upload_update(host: Host, update: Update) -> None:
    """It stays on the host until the end, for `restore` and the deadline task."""
    if update.file is None:
        return
    update.file.require_unchanged()
    host.run(powershell("updates_folder"), "make a folder for updates")
    host.shell.put(update.file.path, _file_of(update.kb))


def switch_update(host: Host, kb: str, *, present: bool) -> None:
    host.say(f"{'installing' if present else 'removing'} {kb}")
    # This script does nothing but put off the claim's end and the deadline task.
    host.shell.run("", UPDATE_SECONDS)
    order = {"source": _file_of(kb)} if present else {"hotfix_kb": kb, "state": "absent"}
    try:
        host.module("ansible.windows.win_hotfix", order, UPDATE_SECONDS)
    except ModuleError as error:
        if not present:
            raise
        reply = host.shell.run(powershell("update_add", file=_file_of(kb)), UPDATE_SECONDS)
        if reply.status:
            raise ModuleError(f"{error}. DISM failed too: {' '.join(reply.output.split()[-30:])}") from error


def _file_of(kb: str) -> str:
    return rf"{WINDOWS_FOLDER}\updates\{kb}.msu"


@dataclass(frozen=True)
class Reading:
    state: ObservedState
    values: Values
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
    values: Values
    power_plan: str
    updates: dict[str, bool]

    @classmethod
    def original(cls, note: WindowsNote) -> "Wanted":
        return cls(
            by_place(note.registry),
            note.power_plan,
            {each.kb: each.present for each in note.updates},
        )

    @classmethod
    def of(cls, settings: WindowsSettings, note: WindowsNote, home: ObservedState) -> "Wanted":
        """What the config leaves out is as it was before the sweep."""
        original = cls.original(note)
        return cls(
            original.values | by_place([*HELD_OFF, *registry_for(settings, home)]),
            settings.power_plan or original.power_plan,
            original.updates | {each.kb: each.present for each in settings.updates},
        )

    def apart_from(self, settings: WindowsSettings) -> "Wanted":
        """Leaves out the power plan and the updates that a config names, since its proof checks those."""
        named = {each.kb for each in settings.updates}
        others = {kb: present for kb, present in self.updates.items() if kb not in named}
        return Wanted(self.values, "" if settings.power_plan else self.power_plan, others)

    def updates_to_switch(self, now: Reading) -> dict[str, bool]:
        return {kb: present for kb, present in self.updates.items() if present != (kb in now.hotfixes)}

    def registry_faults(self, now: Reading) -> list[str]:
        return [
            f"{value.path} is {now.values[value.identity].text}, and {value.text} was wanted."
            for value in differing(self.values, now.values)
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


def read_host(
    host: Host, values: list[RegistryValue], first: str = "", last: str = "", waiting_seconds: int = 0
) -> Reading:
    """`first` and `last` are scripts for the same call, which take up to `waiting_seconds`."""
    text = first + registry_script(values) + powershell("probe") + last
    sections = run_with_retries(host, text, "read the state", SCRIPT_SECONDS + waiting_seconds)
    return Reading(read_windows_state(sections), read_values(sections), sections)


def restart_into(host: Host, wanted: Wanted, now: Reading, *, settles: bool) -> tuple[Return, Reading]:
    for value in differing(wanted.values, now.values):
        set_value(host, value)
    if wanted.power_plan and wanted.power_plan != now.power_plan:
        reply = host.shell.run(powershell("power_plan_set", guid=wanted.power_plan), SCRIPT_SECONDS)
        if reply.status:
            raise ModuleError(f"the power plan could not be set: {' '.join(reply.output.split()[-30:])}")
    start_up_seconds = START_UP_SECONDS
    if switched := wanted.updates_to_switch(now):
        # Removals first: an update cannot go in under one that replaces it.
        for kb in sorted(switched, key=switched.__getitem__):
            with waiting(f"for Windows to finish with {kb}", UPDATE_SECONDS):
                switch_update(host, kb, present=switched[kb])
        # A reset while Windows works on an update can leave it unable to start.
        start_up_seconds = max(host.settings.reboot_timeout, UPDATE_SECONDS)
        host = host.with_reboot_timeout(start_up_seconds)
    back = reboot(host, now.state.boot_id)
    starting = powershell("start_up", start_up_seconds=start_up_seconds) + powershell("dead_man_read")
    # After the probe, which itself wakes services.
    settling = settle_script(host) if settles else ""
    seconds = start_up_seconds + longest_settling(host)
    with waiting(FOR_START_UP, SCRIPT_SECONDS + seconds):
        now = read_host(host, list(wanted.values.values()), starting, settling, seconds)
    now.state.load_percent = read_load(now.sections)
    return back, now
