---
DOCUMENTATION:
  name: needs_become
  short_description: Whether a host needs become
  description: It lets one play serve Linux hosts, which need root, and Windows hosts, which are reached as an administrator.
  author: The bootmatrix maintainers
  positional: shell_type
  options:
    _input:
      description: The value of C(ansible_connection), or empty text.
      type: str
      required: true
    shell_type:
      description: The value of C(ansible_shell_type), or empty text.
      type: str
      required: true

EXAMPLES: |
  - name: Restore the host
    become: "{{ ansible_connection | default('') | bootmatrix.lab.needs_become(ansible_shell_type | default('')) }}"
    bootmatrix.lab.go_home:

RETURN:
  _value:
    description: False for a Windows host.
    type: bool
