---
- name: Run a sweep
  ansible.builtin.import_playbook: bootmatrix.lab.matrix
