"""What a rehearsal can do on Windows, whose rungs are tried on a host that keeps running."""

from bootmatrix.host.host import Host
from bootmatrix.targets.drills import Drills
from bootmatrix.targets.windows.powershell import powershell


class WindowsDrills(Drills):
    def flush(self, host: Host) -> None:
        host.run(powershell("flush"), "sync the disks")
