"""The documentation of the action of this name. Ansible looks for it only among the modules."""

DOCUMENTATION = """
module: measure
short_description: Run a workload's script, and record its samples
description:
  - Runs the warm-up and all timed runs in one round trip, and reads the metrics that the role declares.
  - It belongs in a workload role's C(tasks/main.yml), once, and works only inside a sweep.
author: The bootmatrix maintainers
options:
  script:
    description: The POSIX shell script for Linux hosts, in the role's C(files/).
    type: str
  windows:
    description: The PowerShell script for Windows hosts, in the role's C(files/).
    type: str
attributes:
  check_mode:
    description: Whether it can tell what it would do without doing it.
    support: none
"""

EXAMPLES = """
- name: Measure gzip
  bootmatrix.lab.measure:
    script: run.sh
"""

RETURN = """
"""
