"""The documentation of the action of this name. Ansible looks for it only among the modules."""

DOCUMENTATION = """
module: program
short_description: Build a workload's C program, and put it on the host
description:
  - Builds the program on the controller, so that hosts need no compiler and all run the same code.
  - It belongs in a workload role's C(tasks/install.yml), and works only inside a sweep.
author: The bootmatrix maintainers
options:
  source:
    description: The C file, in the role's C(files/).
    type: str
  windows:
    description: Another C file for Windows hosts. With this alone, Linux hosts get nothing.
    type: str
  file:
    description: The name of someone else's C file, in place of O(source). It comes from the folder that
      C(bootmatrix_tools) names, or from O(url).
    type: str
  url:
    description: Where to download O(file), or a tar archive that holds it.
    type: str
  sha256:
    description: The checksum of that download.
    type: str
  flags:
    description: More arguments for the compiler.
    type: list
    elements: str
attributes:
  check_mode:
    description: Whether it can tell what it would do without doing it.
    support: none
"""

EXAMPLES = """
- name: Install the benchmark
  bootmatrix.lab.program:
    source: spin.c
"""

RETURN = """
version:
  description: What is recorded as the version of the workload's tool.
  returned: if it applies to the host
  type: str
"""
