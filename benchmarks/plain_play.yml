---
# One boot as Ansible's own modules would do it, for boot_overhead.py. It is timed from within, without start-up.
- name: Boot a command line and measure it
  hosts: guests
  gather_facts: false
  vars:
    ansible_pipelining: true
    ansible_python_interpreter: /usr/bin/python3
  tasks:
    - name: Refuse to reboot the controller itself
      ansible.builtin.command: cat /proc/sys/kernel/random/boot_id
      register: boot_id
      changed_when: false
      failed_when: boot_id.stdout in ['', lookup('ansible.builtin.pipe', 'cat /proc/sys/kernel/random/boot_id')]

    - name: Start the clock
      ansible.builtin.set_fact:
        started: "{{ now().timestamp() }}"

    - name: Set the command line
      ansible.builtin.lineinfile:
        path: /etc/default/grub
        regexp: bootmatrix_bench=
        line: GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX bootmatrix_bench={{ started }}"

    - name: Write GRUB's menu
      ansible.builtin.command: update-grub
      changed_when: true

    - name: Reboot
      ansible.builtin.reboot:

    - name: Let start-up finish, and require the command line
      ansible.builtin.shell: "{{ settling }}; grep bootmatrix_bench={{ started }} /proc/cmdline"
      changed_when: false

    - name: Run the workload, then the control  # noqa: command-instead-of-shell
      ansible.builtin.shell: "{{ item }}"
      loop: "{{ workloads }}"
      changed_when: false

    - name: Stop the clock
      ansible.builtin.debug:
        msg: "took {{ now().timestamp() - started | float }} s"
