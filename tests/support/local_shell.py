"""A stand-in for a connection to a host: this machine, with the host's folder moved to a temporary one."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

from bootmatrix.host.shell import HOST_FOLDER, ConnectionLostError, Reply


def this_boot_id():
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


class LocalShell:
    """Scripts run as the tests' user. The folder's path must need no quoting in a shell."""

    def __init__(self, folder, environment=None, command=("sh",)):
        self.host_folder = Path(folder) / "host"
        self.environment = environment or {}
        self.command = command
        self.scripts = []
        self.copies = []

    def moved(self, text):
        return text.replace(HOST_FOLDER, str(self.host_folder))

    def run(self, script, time_limit):
        self.scripts.append(script)
        with subprocess.Popen(
            [*self.command, "-c", self.moved(script)],
            env=os.environ | {"LC_ALL": "C"} | self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                output, _ = process.communicate(timeout=time_limit)
            except subprocess.TimeoutExpired as error:
                os.killpg(process.pid, signal.SIGKILL)
                raise ConnectionLostError(f"no answer within {time_limit} s") from error
        return Reply(process.returncode, output.decode(errors="replace").replace("\r\n", "\n"))

    def put(self, source, destination):
        self.copies.append(destination)
        shutil.copyfile(source, self.moved(destination))

    def disconnect(self):
        """Each script has a process of its own, so there is nothing to drop."""
