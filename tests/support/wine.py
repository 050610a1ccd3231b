"""A Windows host for tests: PowerShell and a registry under Wine, a model kernel, and a real SSH server.

Wine is not Windows, and the kernel's answers come from `wine/rig/kernel.py`. The PowerShell is version 7,
which accepts more than the 5.1 of a real host.
"""

import ast
import contextlib
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from wine.rig import control
from wine.rig.fio import windows_fio
from wine.rig.model import Model
from wine.rig.prefix import USER
from wine.rig.ssh import write_keys
from wine.rig.template import copy_template, run_tool

from bootmatrix.host.shell import ConnectionLostError, Reply

__all__ = ["WineHost", "make_msu", "windows_fio", "wine_host"]

_TESTS = Path(__file__).resolve().parents[1]


@contextlib.contextmanager
def wine_host(folder, **model):
    """A host that has just booted. `model` has the fields of `wine.rig.model.Model`."""
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    _write_model(folder, Model(**model))
    prefix = copy_template(folder / "prefix")
    write_keys(folder)
    with (
        (folder / "machine.log").open("w") as log,
        subprocess.Popen(
            [sys.executable, "-m", "wine.rig.machine", folder],
            cwd=_TESTS,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        ) as machine,
    ):
        try:
            ports = machine.stdout.readline().split()
            assert ports, f"the Wine host did not start: {(folder / 'machine.log').read_text()}"
            yield WineHost(folder, prefix, *map(int, ports))
        finally:
            machine.terminate()


class WineHost:
    def __init__(self, folder, prefix, ssh_port, control_port):
        self.folder, self.drive_c, self.port = folder, prefix.drive_c, ssh_port
        self.path = prefix.path
        """Where a Windows path is on this machine."""
        self.shell = WineShell(prefix, control_port)
        self._control_port = control_port
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{ssh_port} {(folder / 'host_key.pub').read_text()}")

    @property
    def inventory_variables(self):
        known_hosts = f"UserKnownHostsFile={self.folder / 'known_hosts'}"
        return {
            "ansible_connection": "ssh",
            "ansible_shell_type": "cmd",
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": USER,
            "ansible_ssh_private_key_file": str(self.folder / "user_key"),
            "ansible_ssh_common_args": shlex.join(
                ["-F", "none", "-o", "IdentitiesOnly=yes", "-o", known_hosts]
            ),
        }

    @property
    def commands(self):
        """Tuples, oldest first: each call of shutdown, schtasks, dism and expand with its arguments, and
        `boot`, `power-cycle`, `connection-hung`, `task-started NAME` and `task-ended NAME STATUS`.
        """
        return [tuple(json.loads(line)) for line in (self.folder / "commands.jsonl").read_text().splitlines()]

    @property
    def restarts(self):
        """How many have finished, power cycles included."""
        return self.commands.count(("boot",)) - 1

    @property
    def power_command(self):
        return [sys.executable, control.__file__, str(self._control_port), "power-cycle"]

    def power_cycle(self):
        """Returns when the host is up again."""
        control.ask(self._control_port, "power-cycle")

    def registry(self, key):
        """`{name: (type, data)}` of a key in HKLM, such as `{"UBR": ("dword", 379)}`, or None without one."""
        return ast.literal_eval(control.ask(self._control_port, "registry", key)[1])

    def set(self, **model):
        """Takes effect at the next restart."""
        _write_model(
            self.folder, replace(Model(**json.loads((self.folder / "model.json").read_text())), **model)
        )

    def hang_next_connections(self, count, *, after_login=False, after_restart=False):
        """They are accepted and never answered. Those that are open are dropped, unless `after_restart`.

        With `after_login` it is the command that hangs, which ssh's own ConnectTimeout does not cover.
        """
        stage = "after-login" if after_login else "before-login"
        control.ask(self._control_port, "hang", count, stage, "after-restart" if after_restart else "now")


class WineShell:
    """A Shell that needs neither Ansible nor SSH."""

    def __init__(self, prefix, control_port):
        self._prefix, self._control_port = prefix, control_port

    def run(self, script, /, time_limit):
        status, output = control.ask(
            self._control_port, "powershell", script, time_limit, time_limit=time_limit + 60
        )
        if status < 0:
            raise ConnectionLostError(output)
        return Reply(status, output)

    def put(self, source, destination):
        shutil.copyfile(source, self._prefix.path(destination))

    def disconnect(self):
        """Each script has a process of its own, so there is nothing to drop."""


def make_msu(path, kb, *, needs_dism=False):
    """An update that win_hotfix can install on a Wine host. `kb` is like KB4056892.

    With `needs_dism` it is like those of Windows 11, which have no XML for win_hotfix to read.
    """
    path = Path(path).absolute()
    source = rf'<source location="%configsetroot%\{kb}.cab"/>'
    files = {
        f"{kb}.cab": kb,
        f"{kb}.xml": f"<unattend><servicing><package>{source}</package></servicing></unattend>",
        f"{kb}-pkgProperties.txt": f'KB Article Number="{kb.removeprefix("KB")}"\r\n',
    }
    if needs_dism:
        files = {f"{kb}.wim": kb}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        run_tool("gcab", "--create", path, *files, cwd=folder)
    return path


def _write_model(folder, model):
    """In one step, since the machine may be booting."""
    (folder / "model.new").write_text(json.dumps(asdict(model)))
    (folder / "model.new").replace(folder / "model.json")
