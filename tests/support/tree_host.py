"""A simulated host: a file tree on which the product's real scripts run, and whose boots happen in Python.

The script that reboots is cut out of whatever is sent, and never reaches a shell. Everything is kept in
files, so that Ansible's workers, a power command and the test all see the same host.

A fault that belongs to a config is a kernel argument: `fault=panic`, `fault=hang` or `fault=no_network`.
The others are set with `set` and `when`. A BIOS version or attribute `Fatal` keeps the host from booting.
"""

import fcntl
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from support.boards import Board
from support.tree_boot import Loaded, run_loader, start_kernel, write_files
from support.tree_layouts import ARGUMENTS, LAYOUTS, RELEASE
from support.tree_tools import install_tools

from bootmatrix.host.shell import HOST_FOLDER, ConnectionLostError, Reply
from bootmatrix.targets.linux.shell import script

WORKLOAD = "most_bytes="
"""For `when`: only the script that runs a workload holds this."""
ARMING = "_arm\n"
_REBOOT = "# bootmatrix reboot"

_COMMON_FILES = {
    "etc/systemd/system/sysinit.target.wants/other.service": "",
    "etc/profile.d/other.sh": "",
    "tmp/other": "",
    f"lib/modules/{RELEASE}/modules.dep": "",
}

_SOUND = {
    "down": "",  # the error that every connection gets, until a reset
    "answers": [],  # what the next connections get in place of the host's reply; None is a refusal
    "triggers": [],
    "slow_shutdown": 0,  # how many more scripts run in the old boot
    "shutdown_hangs": False,
    "refuses_reboot": False,
    "can_write_grubenv": True,
    "down_after_boot": "",
    "dropped_argument": "",
    "cpu": ["GenuineIntel", 6, 94, 3],
    "ignores_kernel": False,
    "other_build_id": False,
    "obeys_all_switches": False,
    "stuck_cpus": [],  # those that load no microcode
    "floor": 0,  # in place of the one that goes with the BIOS version
    "pending": None,  # what happens after how many more connections
    "boots": [],
    "initrds": [],  # of each boot
    "resets": 0,
    "scripts": 0,
}


class TreeHost:
    """A Shell. The folder's path must need no quoting in a shell."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.root = self.folder / "root"
        self.board = Board(self.folder / "board")
        self.layout = LAYOUTS[self["layout"]]

    @classmethod
    def create(cls, folder, layout="systemd-boot", arguments=ARGUMENTS):
        """Only the GRUB layouts need a download."""
        folder.mkdir(parents=True)
        (folder / "state.json").write_text(json.dumps(_SOUND | {"layout": layout, "arguments": arguments}))
        host = cls(folder)
        host.write(host.layout.files | _COMMON_FILES)
        for name, target in host.layout.links.items():
            (host.root / name).parent.mkdir(exist_ok=True)
            (host.root / name).symlink_to(target)
        install_tools(folder / "bin", folder / "answers", host.layout)
        host.board.create()
        host.power_cycle()
        host.set(boots=[], initrds=[])
        return host

    def __getitem__(self, key):
        with self._state() as state:
            return state[key]

    def set(self, **faults):
        with self._state() as state:
            assert faults.keys() <= state.keys()
            state.update(faults)

    def when(self, text, event, after=0):
        """Once, `power_cut`, `hang`, `drop` or `pause` meets a script with `text`, after so many passed."""
        with self._state() as state:
            state["triggers"].append({"text": text, "event": event, "after": after})

    def write(self, files):
        write_files(self.root, files)

    def start_process(self, pid, name, cgroup="user.slice/user-0.slice/session-9.scope", **fields):
        """Lists a process until the next boot. The fields are those of /proc/PID/status, and `environ`."""
        environ = fields.pop("environ", "")
        status = {"Name": name, "State": "S (sleeping)", "PPid": 1, "Uid": 0, "SigIgn": "0" * 16} | fields
        files = {
            "status": "".join(f"{key}:\t{value}\n" for key, value in status.items()),
            "cgroup": f"0::/{cgroup}\n",
            "environ": environ,
        }
        write_files(self.root / f"proc/{pid}", files)

    def end_process(self, pid):
        shutil.rmtree(self.root / f"proc/{pid}")

    def answer(self, program, text):
        (self.folder / "answers" / program).write_text(text)

    @property
    def cmdline(self):
        return (self.root / "proc/cmdline").read_text().removesuffix("\n")

    @property
    def boot_id(self):
        return (self.root / "proc/sys/kernel/random/boot_id").read_text().strip()

    @property
    def test_boots(self):
        return [cmdline for cmdline in self["boots"] if "bootmatrix.boot=" in cmdline]

    @property
    def is_home(self):
        return not self["down"] and "bootmatrix.boot=" not in self.cmdline

    @property
    def is_claimed(self):
        return (self.root / "var/lib/bootmatrix/claim").exists()

    @property
    def is_paused(self):
        return (self.folder / "paused").exists()

    def unpause(self):
        (self.folder / "paused").unlink(missing_ok=True)

    @property
    def power_command(self):
        return [sys.executable, "-m", "support.tree_host", str(self.folder)]

    def lasting_files(self):
        """All that a sweep must leave as it found it."""
        paths = (
            path
            for top in ("boot", "dev", "etc", "lib", "sys/firmware")
            for path in (self.root / top).rglob("*")
        )
        return {
            str(path.relative_to(self.root)): (
                path.lstat().st_mode,
                path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
            )
            for path in paths
        }

    def power_cycle(self):
        with self._state() as state:
            self._boot(state)

    def reset(self):
        with self._state() as state:
            state["resets"] += 1
            self._boot(state)

    def run(self, text, time_limit):
        self._connect(text)
        with self._state() as state:
            answers = [state["answers"].pop(0)] if state["answers"] else []
        if answers == [None]:
            raise ConnectionLostError("Connection refused")
        return Reply(0, answers[0]) if answers else self._execute(text, time_limit)

    def put(self, source, destination):
        self._connect("")
        Path(self._moved(destination)).write_bytes(Path(source).read_bytes())

    def disconnect(self):
        """Each script has a process of its own, so there is nothing to drop."""

    def _connect(self, text):
        with self._state() as state:
            state["scripts"] += 1
            self._let_time_pass(state)
            event = "" if state["down"] else _due_event(state["triggers"], text)
            if event == "power_cut":
                self._boot(state)
            elif event == "hang":
                state["down"] = "no answer"
        if event == "pause":
            (self.folder / "paused").touch()
            while self.is_paused:
                time.sleep(0.05)
        elif event or state["down"]:
            raise ConnectionLostError(state["down"] or "Connection reset by peer")

    def _execute(self, text, time_limit):
        asked = self.folder / "reboot-asked"
        if _REBOOT in text:
            old_boot_id = re.search(r"^old_boot_id=(.*)$", text, re.M)[1]
            instead = f": >{asked}\n" if old_boot_id == self.boot_id else ":\n"
            instead = "echo 'Access denied'; exit 1\n" if self["refuses_reboot"] else instead
            text = text.replace(script("reboot", old_boot_id=old_boot_id), instead)
        if _REBOOT in text or ("sysrq-trigger" in text and "# bootmatrix dead_man_install" not in text):
            raise AssertionError("a script that reboots must never reach a shell on this machine")
        finished = subprocess.run(
            ["/bin/sh", "-c", self._moved(text)],
            env={"PATH": str(self.folder / "bin"), "BOOTMATRIX_ROOT": str(self.root), "LC_ALL": "C"},
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=max(time_limit, 120),
        )
        assert not (self.folder / "answers/forbidden").exists(), "a script tried to stop the machine"
        if asked.exists():
            asked.unlink()
            self._shut_down()
        return Reply(finished.returncode, finished.stdout.decode(errors="replace"))

    def _moved(self, text):
        """A workload's scripts know nothing of BOOTMATRIX_ROOT."""
        outright = rf"(?<!\$root)({HOST_FOLDER}|/proc/sys/kernel/random/boot_id)"
        return re.sub(outright, lambda path: shlex.quote(str(self.root)) + path[0], text)

    def _shut_down(self):
        with self._state() as state:
            if state["shutdown_hangs"]:
                state.update(down="no answer", shutdown_hangs=False)
            else:
                state["pending"] = state["pending"] or ["reboot", state["slow_shutdown"]]

    def _let_time_pass(self, state):
        if not state["pending"]:
            return
        event, connections = state["pending"]
        state["pending"] = [event, connections - 1]
        if not connections:
            if event == "dead_man":
                self.write({"var/lib/bootmatrix/dead-man-fired": self.cmdline})
            self._boot(state)

    def _boot(self, state):
        default = f"{self.layout.first_word} {state['arguments']}"
        self.board.boot()
        bios, attributes = self.board.now
        loaded = run_loader(self.root, self.layout, state["can_write_grubenv"]) or Loaded(default)
        cmdline = loaded.cmdline
        if state["dropped_argument"]:
            cmdline = cmdline.replace(f" {state['dropped_argument']} ", " ")
        start_kernel(self.root, replace(loaded, cmdline=cmdline), bios, state)
        state["boots"].append(cmdline)
        state["initrds"].append([file.name for file in loaded.initrds])
        is_bricked = "Fatal" in (bios, *attributes.values())
        state.update(down="No route to host" if is_bricked else state["down_after_boot"], pending=None)
        with (self.folder / "console").open("a") as console:
            console.write(f"\x1b[0mCommand line: {cmdline}\n")
            if "fault=panic" in cmdline:
                console.write("Kernel panic - not syncing: asked for\n")
        if re.search("fault=(panic|hang|no_network)", cmdline):
            state["down"] = "No route to host"
        if "fault=panic" in cmdline and re.search(r" panic=[1-9]", cmdline):
            state["pending"] = ["reboot", 1]
        timer = self.root / "etc/systemd/system/sysinit.target.wants/bootmatrix-dead-man.service"
        if "fault=no_network" in cmdline and timer.exists():
            state["pending"] = ["dead_man", 1]

    @contextmanager
    def _state(self):
        with (self.folder / "state.json").open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            state = json.load(file)
            yield state
            # One write and no truncation, since the writer may be killed.
            os.pwrite(file.fileno(), json.dumps(state).ljust(file.tell()).encode(), 0)


def _due_event(triggers, text):
    met = [trigger for trigger in triggers if trigger["text"] in text]
    for trigger in met:
        trigger["after"] -= 1
    return next((trigger["event"] for trigger in met if trigger["after"] == -1), "")


if __name__ == "__main__":
    TreeHost(sys.argv[1]).reset()
