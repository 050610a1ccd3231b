---
- name: Verify the record and the guest
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run the checks
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, pytest, -v, tests/guests/test_default_scenario.py]
        chdir: "{{ playbook_dir }}/../.."
      register: checks
      changed_when: false

    - name: Show them
      ansible.builtin.debug:
        var: checks.stdout_lines
