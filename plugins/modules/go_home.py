"""The documentation of the action of this name. Ansible looks for it only among the modules."""

DOCUMENTATION = """
module: go_home
short_description: End a hold, and restore the host
description:
  - Ends what M(bootmatrix.lab.boot_once) began. The host is rebooted into its default entry, and gets
    back its own BIOS and Windows settings.
  - A host that is home and free is left as it is. The host must be in the group C(lab), and a Linux host
    needs root.
author: The bootmatrix maintainers
options:
  force:
    description:
      - Also take the host from another user's hold, or from a sweep that may still be running.
      - Also reboot it under detached work, such as tmux, a VM or a daemon that your own tasks left running.
    type: bool
    default: false
attributes:
  check_mode:
    description: Whether it can tell what it would do without doing it.
    support: full
"""

EXAMPLES = """
- name: Restore the host
  become: true
  bootmatrix.lab.go_home:
"""

RETURN = """
"""
