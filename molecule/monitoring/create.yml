---
- name: Start the guest
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run bootmatrix fleet up
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, bootmatrix, fleet, up, sandybridge]
      changed_when: true
