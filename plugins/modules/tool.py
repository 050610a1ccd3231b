"""The documentation of the action of this name. Ansible looks for it only among the modules."""

DOCUMENTATION = """
module: tool
short_description: Put someone else's program or file on a host
description:
  - Takes it from the folder that C(bootmatrix_tools) names, or from a download with a pinned checksum.
    Give one of O(file), O(source) and O(program).
  - It belongs in a workload role's C(tasks/install.yml), and works only inside a sweep.
author: The bootmatrix maintainers
options:
  file:
    description: The name of a file that hosts of either system get whole, such as a jar.
    type: str
  source:
    description: A file in the role's C(files/).
    type: str
  program:
    description: The name of a Windows program. Linux hosts get nothing.
    type: str
  beside:
    description: Other files that O(program) needs.
    type: list
    elements: str
  member:
    description: The end of the program's path in a zip or MSI file, where its name alone would not find it.
    type: str
  url:
    description: Where to download it, if the lab's folder does not have it.
    type: str
  sha256:
    description: The checksum of that download.
    type: str
attributes:
  check_mode:
    description: Whether it can tell what it would do without doing it.
    support: none
"""

EXAMPLES = """
- name: Install the benchmark
  bootmatrix.lab.tool:
    file: bench.jar
"""

RETURN = """
version:
  description: What is recorded as the version of the workload's tool.
  returned: if it applies to the host
  type: str
"""
