---
- name: Inject faults into sweeps of the guest
  hosts: localhost
  gather_facts: false
  vars:
    # BOOTMATRIX_FAULTS is quick, slow or all.
    faults: "{{ lookup('ansible.builtin.env', 'BOOTMATRIX_FAULTS', default='quick') }}"
    markers: {quick: quick, slow: not quick, all: ""}
  tasks:
    - name: Inject each fault, and check the host and the record afterwards
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, pytest, -v, -m, "{{ markers[faults] }}", tests/guests/test_recovery.py]
        chdir: "{{ playbook_dir }}/../.."
      register: checks
      changed_when: false

    - name: Show them
      ansible.builtin.debug:
        var: checks.stdout_lines
