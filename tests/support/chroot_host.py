"""A simulated host whose workloads are real: they install and run in a Debian chroot.

Only the workloads' scripts enter the chroot. All else, the reboot too, is TreeHost's.
"""

from support import chroot
from support.tree_host import TreeHost

from bootmatrix.host.shell import Reply
from bootmatrix.targets.linux.shell import workload_script

_WORKLOAD_SCRIPTS = [workload_script(name) for name in ("packages", "program", "runs")]
_SECONDS = 1800


class ChrootHost(TreeHost):
    @property
    def system(self):
        return self.folder / "system"

    def _execute(self, text, time_limit):
        if not any(script in text for script in _WORKLOAD_SCRIPTS):
            return super()._execute(text, time_limit)
        if "# bootmatrix reboot" in text or "sysrq-trigger" in text:
            raise AssertionError("a script that reboots must never reach a shell on this machine")
        # The state that must hold after each run is the simulated host's. The meters stay real.
        text = text.replace("root=${BOOTMATRIX_ROOT:-}", "root=/tree")
        finished = chroot.run_in(self.system, self.root, text, _SECONDS)
        return Reply(finished.returncode, finished.stdout.decode(errors="replace"))
