---
- name: Stop the guest
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run bootmatrix fleet down
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, bootmatrix, fleet, down, sandybridge]
      changed_when: true
