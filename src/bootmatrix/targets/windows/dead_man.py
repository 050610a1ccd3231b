"""The deadline task, which restores a Windows host that has lost its controller."""

from bootmatrix.host.remote.scripts import powershell
from bootmatrix.host.shell import WINDOWS_FOLDER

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


def install_script(seconds: int) -> str:
    program = powershell("keys_remove") + powershell("dead_man", seconds=seconds)
    return powershell("dead_man_install", program=program, task=_TASK)
