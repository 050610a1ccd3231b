---
bootmatrix_guest: "{{ inventory_hostname }}"

ansible_host: bootmatrix-{{ bootmatrix_guest }}
ansible_user: lab
# It guards a throwaway guest, which only this user of this machine can log in to.
ansible_become_password: open-sesame
ansible_ssh_common_args: "{{ bootmatrix_guest | bootmatrix.lab.guest_ssh_args }}"
# By the real port, which tells one user's guest from another's.
ansible_control_path: "%(directory)s/%%C"
# An emulated CPU on a busy machine is slow to answer.
ansible_ssh_timeout: 60

bootmatrix_size: quick
bootmatrix_boot_seconds: 90
bootmatrix_settle_seconds: 0
bootmatrix_quiet_seconds: 0
bootmatrix_panic_seconds: 1
bootmatrix_reboot_timeout: 900
bootmatrix_power:
  command: ["{{ ansible_playbook_python }}", -m, bootmatrix, fleet, reset, "{{ bootmatrix_guest }}"]
bootmatrix_console_command: ["{{ ansible_playbook_python }}", -m, bootmatrix, fleet, console, "{{ bootmatrix_guest }}"]
