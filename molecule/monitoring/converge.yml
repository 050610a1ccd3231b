---
- name: Run the real playbook, on an inventory with no host for Grafana
  ansible.builtin.import_playbook: bootmatrix.lab.monitoring
