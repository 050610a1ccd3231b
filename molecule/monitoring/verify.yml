---
- name: Verify the server and the dashboards
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Test the server on the guest, and every dashboard's queries
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, pytest, -q, "{{ item }}"]
        chdir: "{{ playbook_dir }}/../.."
      loop:
        - molecule/monitoring/test_server.py
        - tests/monitoring
      changed_when: false
