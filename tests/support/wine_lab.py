"""Sweeps of a Wine host through the real commands, which must leave it as they found it."""

import contextlib
import json
import subprocess
import time

from support.guests import BIN, Sweeps
from support.wine import wine_host

CONTROL = r"HKLM\SYSTEM\CurrentControlSet\Control"
MEMORY, OWN = rf"{CONTROL}\Session Manager\Memory Management", r"HKLM\SOFTWARE\Lab's ‘own’"  # noqa: RUF001
SLEEP = r"HKLM\SOFTWARE\Policies\Microsoft\Power\PowerSettings\29F6C1DB-86DA-48C5-9FDB-F2B67B1F44DA"
WATCHED = (
    MEMORY,
    OWN,
    rf"{OWN}\New",
    rf"{CONTROL}\Session Manager\Power",
    r"HKLM\SOFTWARE\Policies\Microsoft\Windows\WindowsUpdate",
    r"HKLM\SOFTWARE\Policies\Microsoft\Power",
    SLEEP,
)
OWNERS_SETTINGS = rf"""
$machine = [Microsoft.Win32.Registry]::LocalMachine
$memory = $machine.CreateSubKey('{MEMORY[5:]}')
$memory.SetValue('FeatureSettingsOverride', 8)
$memory.SetValue('FeatureSettingsOverrideMask', 3)
$own = $machine.CreateSubKey("SOFTWARE\Lab's $([char]0x2018)own$([char]0x2019)")
$own.SetValue('Large', -2)
$own.SetValue('Path', '%SystemRoot%\x', 'ExpandString')
$own.SetValue('Lines', [string[]]@('one'), 'MultiString')
$own.SetValue('No lines', [string[]]@(), 'MultiString')
$own.SetValue('Bytes', [byte[]]@(0, 255), 'Binary')
"""


class WindowsLab(Sweeps):
    """The virtual fleet, and the Wine host as `win`."""

    def __init__(self, host, folder):
        super().__init__(None, folder)
        self.host = host
        self.groups, self.empty_groups = [], []
        self.inventory = folder / "windows.json"
        (folder / "tools").mkdir()
        self.settings = {
            "bootmatrix_size": "quick",
            "bootmatrix_settle_seconds": 0,
            "bootmatrix_quiet_seconds": 0,
            "bootmatrix_tools": str(folder / "tools"),
            "bootmatrix_power": {"command": host.power_command},
        }

    def start(self, *arguments):
        self.write_inventory()
        if self.groups:
            # A guest has the name of its generation, which would hide a group of that name.
            self.fleet = self.inventory
            return super().start(*arguments)
        return super().start(*arguments, "-i", self.inventory)

    def write_inventory(self):
        groups = {group: {"hosts": {"win": None}} for group in ("windows", *self.groups)}
        groups |= {group: {"hosts": {}} for group in self.empty_groups}
        hosts = {"win": self.host.inventory_variables | self.settings}
        self.inventory.write_text(json.dumps({"lab": {"hosts": hosts}} | groups))

    def start_run(self, *options, limit="win"):
        return self.start("run", self.file, "--limit", limit, "--results", self.results, *options)

    def by_config(self, host="win"):
        return {boot.config: boot for boot in self.boots(host)}

    def lasting(self):
        """All that a sweep must leave as it found it."""
        asked = self.host.shell.run("powercfg.exe /getactivescheme; (Get-HotFix).HotFixID", 300)
        assert asked.status == 0, asked.output
        return {key: self.host.registry(key) for key in WATCHED}, asked.output

    def leftovers(self):
        folder = self.host.drive_c / "ProgramData/bootmatrix"
        return {file.name for file in folder.iterdir()} - {"bin", "work", "lock", "tools"}


@contextlib.contextmanager
def windows_lab(folder, updates=(), **model):
    with wine_host(folder / "wine", **model) as host, contextlib.closing(WindowsLab(host, folder)) as lab:
        assert host.shell.run(OWNERS_SETTINGS, 300).status == 0
        for update in updates:
            (host.drive_c / "rig/updates" / update).write_text("Installed")
        before = lab.lasting()
        yield lab
        assert lab.lasting() == before
        assert lab.leftovers() == set()


def continued(*arguments):
    # Tests ask again and again, and each start of Python takes CPU from the host.
    time.sleep(0 if arguments else 8)
    return subprocess.run([BIN / "bootmatrix", "continue", *arguments], capture_output=True, text=True).stdout
