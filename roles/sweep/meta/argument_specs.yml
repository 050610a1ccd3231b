---
argument_specs:
  main:
    short_description: Take one host through its boots
    description:
      - Part of the playbook bootmatrix.lab.matrix, which plans the sweep and sends the host home afterwards.
      - It has no options of its own. A host's settings are the inventory variables that begin with bootmatrix_.
    options: {}
