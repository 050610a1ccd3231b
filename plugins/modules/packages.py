"""The documentation of the action of this name. Ansible looks for it only among the modules."""

DOCUMENTATION = """
module: packages
short_description: Install a workload's packages
description:
  - Installs packages with the host's own package manager. A Debian host with no route to a mirror gets
    them from the controller. On Windows it does nothing.
  - Where a list of lists ends in an empty one, the task succeeds if none of the others can be installed.
    It then returns no RV(version).
  - It belongs in a workload role's C(tasks/install.yml), and works only inside a sweep.
author: The bootmatrix maintainers
options:
  names:
    description: The packages.
    type: list
    elements: str
    required: true
  apt:
    description: The names for apt, in place of O(names). A list of lists is tried in order.
    type: list
    elements: raw
  dnf:
    description: The names for dnf, in place of O(names). A list of lists is tried in order.
    type: list
    elements: raw
  zypper:
    description: The names for zypper, in place of O(names). A list of lists is tried in order.
    type: list
    elements: raw
attributes:
  check_mode:
    description: Whether it can tell what it would do without doing it.
    support: none
"""

EXAMPLES = """
- name: Install 7-Zip
  bootmatrix.lab.packages:
    names: [7zip]
    dnf: [[7zip], [p7zip]]
"""

RETURN = """
version:
  description: What is recorded as the version of the workload's tool.
  returned: if it applies to the host
  type: str
"""
