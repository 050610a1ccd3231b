---
# Root, or a user with sudo.
ansible_user: lab

# Keep the password out of this file: take it from the environment, or use `ansible-vault encrypt_string`.
bmc_password: "{{ lookup('ansible.builtin.env', 'BMC_PASSWORD') }}"

# Seconds to let a host go quiet after start-up, before anything is timed.
bootmatrix_settle_seconds: 30
