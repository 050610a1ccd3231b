"""The timer that reboots a test boot which has lost its controller."""

from pathlib import Path

from bootmatrix.host import remote
from bootmatrix.host.remote.scripts import script
from bootmatrix.mitigations.linux.cmdline import TOKEN_PARAMETER

# With no default dependencies it starts early, runs in emergency mode, and outlasts a shutdown that hangs.
_UNIT = """\
[Unit]
Description=Dead-man timer of a bootmatrix test boot
ConditionKernelCommandLine={token_parameter}
DefaultDependencies=no
IgnoreOnIsolate=yes

[Service]
ExecStart=/bin/sh /etc/bootmatrix-dead-man.sh {seconds}
OOMScoreAdjust=-1000
"""


def install_script(seconds: int) -> str:
    program = Path(remote.__file__).with_name("dead_man.sh").read_text(encoding="utf-8")
    unit = _UNIT.format(token_parameter=TOKEN_PARAMETER, seconds=seconds)
    return script("dead_man_install", program=program, unit=unit)
