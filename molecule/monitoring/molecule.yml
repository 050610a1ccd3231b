---
driver:
  name: default
prerun: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/inventory/virtual
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
  cfg:
    ssh_connection:
      pipelining: true
scenario:
  test_sequence:
    - create
    - prepare
    - converge
    - idempotence
    - verify
    - destroy
