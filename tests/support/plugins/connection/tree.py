"""Ansible's way to a simulated host."""

import shlex
import shutil

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ConnectionBase
from support.tree_host import TreeHost

from bootmatrix.host.shell import ConnectionLostError

DOCUMENTATION = """
name: tree
short_description: A simulated host of the tests
description: Hands each command to the TreeHost in a folder.
options:
  folder:
    description: The host's folder.
    vars:
      - name: tree_folder
"""


class Connection(ConnectionBase):
    transport = "tree"
    host_class = TreeHost

    def _connect(self):
        self._connected = True
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        # TreeHost must see the script as it was written, to find a reboot in it.
        while cmd.startswith("/bin/sh -c "):
            _, _, cmd = shlex.split(cmd)
        try:
            reply = self.host_class(self.get_option("folder")).run(cmd, 120)
        except ConnectionLostError as error:
            raise AnsibleConnectionFailure(str(error)) from error
        # As sshd gives it, on a terminal and after a banner.
        return reply.status, f"Welcome!\n{reply.output}".replace("\n", "\r\n").encode(), b""

    def put_file(self, in_path, out_path):
        assert out_path.startswith(self.get_option("folder"))
        shutil.copyfile(in_path, out_path)

    def fetch_file(self, in_path, out_path):
        raise NotImplementedError

    def reset(self):
        self._connected = False

    close = reset
