---
DOCUMENTATION:
  name: guest_ssh_args
  short_description: The SSH options that reach a guest of the virtual fleet
  description: A guest's port and keys change, so an inventory asks for them with this filter.
  author: The bootmatrix maintainers
  options:
    _input:
      description: The guest's name.
      type: str
      required: true

EXAMPLES: |
  ansible_host: bootmatrix-skylake
  ansible_ssh_common_args: "{{ 'skylake' | bootmatrix.lab.guest_ssh_args }}"

RETURN:
  _value:
    description: The options, quoted for a shell.
    type: str
