"""The documentation of the action of this name. Ansible looks for it only among the modules."""

DOCUMENTATION = """
module: mitigation_facts
short_description: Read the state of a host's CPU mitigations
description:
  - Sets C(ansible_facts.mitigations), in the form of C(bootmatrix state --format json). It changes
    nothing.
  - It works on Linux, where it needs neither Python nor privilege, and on Windows.
author: The bootmatrix maintainers
attributes:
  check_mode:
    description: Whether it can tell what it would do without doing it.
    support: full
"""

EXAMPLES = """
- name: Read the mitigations
  bootmatrix.lab.mitigation_facts:

- name: Require that Meltdown is closed
  ansible.builtin.assert:
    that: ansible_facts.mitigations.vulnerabilities.meltdown.protected
"""

RETURN = """
ansible_facts:
  description: The facts that it sets.
  returned: success
  type: dict
  contains:
    mitigations:
      description: The status of each vulnerability, under C(vulnerabilities).
      type: dict
"""
