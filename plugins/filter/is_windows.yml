---
DOCUMENTATION:
  name: is_windows
  short_description: Whether a host runs Windows
  description: It goes by the connection and the shell, as bootmatrix does, so it needs no facts.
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
  - name: Say which system it is
    ansible.builtin.debug:
      msg: "{{ ansible_connection | default('') | bootmatrix.lab.is_windows(ansible_shell_type | default('')) }}"

RETURN:
  _value:
    description: True for WinRM and PSRP, and for the shells PowerShell and cmd.
    type: bool
