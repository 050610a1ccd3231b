"""The tests' simulated hosts, with the delays of real ones. The product's own scripts run on them."""

import json
import multiprocessing
import os
import pwd
import random
import shlex
import shutil
import socketserver
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.synchronize import Event
from pathlib import Path

from common import test_support

from bootmatrix.host.shell import HOST_FOLDER
from bootmatrix.util.errors import BootmatrixError

tree_host = test_support("tree_host")

_ROUND_TRIP_SECONDS = 0.05
_REBOOT_SECONDS = (35, 55)
_NO_ROUTE_SECONDS = 3
"""Linux gives up on a silent neighbour after this long."""
_REFUSING_SECONDS = 3
"""The end of a reboot, when the network is up and sshd is not."""
_WORKLOAD_SECONDS = 4

_PROGRAMS = ("primitives", "cpu_speed", "memory_speed", "control")
# Two cores cannot run the programs for 200 hosts. Each runs five times, and those outputs are replayed.
_REPLAY = """#!/bin/sh
kept=$0.$(($$ % 5))
[ -s "$kept" ] || flock "$0" sh -c '[ -s "$0" ] || {{ "$@" >"$0.new" && mv "$0.new" "$0"; }}' \\
    "$kept" "$BOOTMATRIX_ROOT{folder}/bin/${{0##*/}}" "$@"
exec cat "$kept"
"""


class _Host:
    def __init__(self, folder: Path, replays: Path) -> None:
        self.tree = tree_host.TreeHost.create(folder)
        self._replays = replays
        self._up_at = 0.0

    def answer(self, command: str) -> tuple[int | None, str]:
        """The status is None where the connection fails."""
        time.sleep(_ROUND_TRIP_SECONDS)
        if (left := self._up_at - time.monotonic()) > _REFUSING_SECONDS:
            time.sleep(min(_NO_ROUTE_SECONDS, left - _REFUSING_SECONDS))
            return None, "No route to host"
        if left > 0:
            return None, "Connection refused"
        while command.startswith("/bin/sh -c "):
            _, _, command = shlex.split(command)
        if tree_host.WORKLOAD in command:
            time.sleep(_WORKLOAD_SECONDS)
            command = command.replace(f"PATH={HOST_FOLDER}/bin:", f"PATH={self._replays}:")
        reply = self.tree.run(command, 600)
        if self.tree["pending"]:
            self._up_at = time.monotonic() + random.uniform(*_REBOOT_SECONDS)
        return reply.status, reply.output


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 1024


@contextmanager
def serving(folder: Path, count: int) -> Iterator[dict[str, dict[str, object]]]:
    """Plays the hosts in a process of their own. Gives the inventory's variables for each."""
    names = [f"host{number:03}" for number in range(count)]
    forking = multiprocessing.get_context("fork")
    is_ready = forking.Event()
    player = forking.Process(target=_play, args=(folder, names, is_ready))
    player.start()
    try:
        while not is_ready.wait(0.2):
            if not player.is_alive():
                raise BootmatrixError("the simulated hosts did not start")
        yield {name: _variables(folder, name) for name in names}
    finally:
        player.kill()
        player.join()


def _play(folder: Path, names: list[str], is_ready: Event) -> None:
    if os.geteuid() == 0:
        _give_up_root(folder)
    replays = _write_replays(folder / "replays")
    hosts = {name: _Host(folder / name, replays) for name in names}

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            name, command = json.loads(self.rfile.readline())
            self.wfile.write(json.dumps(hosts[name].answer(command)).encode())

    with _Server(str(folder / "socket"), Handler) as server:
        is_ready.set()
        server.serve_forever()


def _give_up_root(folder: Path) -> None:
    """The scripts that reboot a host are sent here, so nothing here may have the right to."""
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    os.setgroups([])
    os.setgid(nobody.pw_gid)
    os.setuid(nobody.pw_uid)


def _variables(folder: Path, name: str) -> dict[str, object]:
    return {
        "ansible_connection": "simulated",
        "simulated_socket": str(folder / "socket"),
        # As root, no command is wrapped in this machine's sudo.
        "ansible_user": "root",
        "ansible_remote_tmp": str(folder / name / "root/tmp"),
        "bootmatrix_size": "quick",
        "bootmatrix_settle_seconds": 0,
    }


def _write_replays(folder: Path) -> Path:
    folder.mkdir()
    (folder / "nproc").symlink_to(str(shutil.which("nproc")))
    for name in _PROGRAMS:
        (folder / name).write_text(_REPLAY.format(folder=HOST_FOLDER), encoding="utf-8")
        (folder / name).chmod(0o755)
    return folder
