---
- name: Give the guest a mirror
  hosts: localhost
  gather_facts: false
  tasks:
    # Ansible's apt module installs python3-apt for itself.
    - name: Bring the packages from the controller
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ playbook_dir }}/mirror.py", sandybridge, influxdb, python3-apt]
      changed_when: true
