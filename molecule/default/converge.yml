---
- name: Sweep the guest
  hosts: localhost
  gather_facts: false
  vars:
    scenario_folder: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/sweep"
  tasks:
    # A child process, because a sweep with a rejected boot must fail, and that is to be checked.
    - name: Note the boot files, and run matrix.yml
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, guests.default_scenario, "{{ scenario_folder }}"]
        chdir: "{{ playbook_dir }}/../../tests"
      register: sweep
      changed_when: true

    - name: Show its output
      ansible.builtin.debug:
        var: sweep.stdout_lines
