"""The documentation of the action of this name. Ansible looks for it only among the modules."""

DOCUMENTATION = """
module: boot_once
short_description: Boot a host once into a config, and prove it
description:
  - Claims the host, boots it once into the config and proves that the config took effect. If the proof
    fails, the host goes home and the task fails.
  - The host is then held until M(bootmatrix.lab.go_home) or C(bootmatrix release), so no sweep takes it.
    Any reset of a Linux host also ends in its default entry.
  - The host must be in the group C(lab), and a Linux host needs root. Each call reboots it.
  - In check mode it checks the config, and that the host is ready and free.
author: The bootmatrix maintainers
options:
  config:
    description:
      - A config as an experiment would give it, without C(only).
      - A relative path starts beside the task's file. Put a BIOS version such as C(1.80) in quotes.
    type: dict
    required: true
  name:
    description: The name that others see while the host is held.
    type: str
    default: boot_once
attributes:
  check_mode:
    description: Whether it can tell what it would do without doing it.
    support: full
"""

EXAMPLES = """
- name: Measure something with the mitigations off
  become: true
  block:
    - name: Boot without them
      bootmatrix.lab.boot_once:
        config:
          cmdline: mitigations=off
          sysctl: {vm.swappiness: 1}
      register: booted

    - name: Run the benchmark
      ansible.builtin.command: /opt/bench/run
  always:
    - name: Restore the host
      bootmatrix.lab.go_home:
"""

RETURN = """
observed:
  description: The state of the boot, as C(observed) in a sweep's journal. It is empty in check mode.
  returned: success
  type: dict
notes:
  description: What the proof remarked on, such as an argument that has no effect on this host.
  returned: success
  type: list
  elements: str
"""
