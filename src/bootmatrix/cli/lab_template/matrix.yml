---
# To run another experiment: ansible-playbook matrix.yml -e experiment=NAME
- name: Run a sweep
  ansible.builtin.import_playbook: bootmatrix.lab.matrix
  vars:
    experiment: first
