"""Ansible's way to a host of the simulated fleet. It counts as the controller, so it does little."""

import json
import shutil
import socket
import subprocess
from typing import NoReturn, Self

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: simulated
short_description: A host of the benchmarks' simulated fleet
description: Hands each command to the process that plays the hosts.
options:
  socket:
    description: Where that process listens.
    vars:
      - name: simulated_socket
  host:
    description: The host's name.
    vars:
      - name: inventory_hostname
"""


class Connection(ConnectionBase):
    transport = "simulated"

    def _connect(self) -> Self:
        self._connected = True
        return self

    def exec_command(
        self, cmd: str, in_data: bytes | None = None, sudoable: bool = True
    ) -> tuple[int, bytes, bytes]:
        _start_a_client()
        address, host = map(self.get_option, ("socket", "host"))
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(address)
            line.sendall(json.dumps([host, cmd]).encode() + b"\n")
            status, output = json.load(line.makefile("rb"))
        if status is None:
            raise AnsibleConnectionFailure(output)
        return status, output.encode(), b""

    def put_file(self, in_path: str, out_path: str) -> None:
        _start_a_client()
        shutil.copyfile(in_path, out_path)

    def fetch_file(self, in_path: str, out_path: str) -> NoReturn:
        raise NotImplementedError

    def reset(self) -> None:
        _start_a_client()
        self.close()

    def close(self) -> None:
        self._connected = False


def _start_a_client() -> None:
    """Ansible starts ssh for each round trip. With -G it prints its settings, and connects to nothing."""
    subprocess.run(["ssh", "-G", "-F", "/dev/null", "host"], capture_output=True, check=True)
