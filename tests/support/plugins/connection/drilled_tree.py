"""Ansible's way to a simulated host on which a rehearsal can be run."""

from support.plugins.connection import tree
from support.tree_drills import DrilledHost

DOCUMENTATION = """
name: drilled_tree
short_description: A simulated host of the tests, with a watchdog
description: Hands each command to the DrilledHost in a folder.
options:
  folder:
    description: The host's folder.
    vars:
      - name: tree_folder
"""


class Connection(tree.Connection):
    host_class = DrilledHost
