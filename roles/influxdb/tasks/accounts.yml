---
# The passwords go in on standard input, so that no process list shows them.
- name: Create the database and the accounts
  ansible.builtin.command:
    argv: [python3, -I, -c, "{{ lookup('file', 'accounts.py') }}"]
    stdin: "{{ __influxdb_wanted | to_json }}"
    expand_argument_vars: false
  vars:
    __influxdb_wanted:
      address: "{{ influxdb_address }}"
      port: "{{ influxdb_port }}"
      tls: "{{ influxdb_certificate | length > 0 }}"
      database: "{{ influxdb_database | string }}"
      admin: ["{{ influxdb_admin_user | string }}", "{{ influxdb_admin_password }}"]
      write: ["{{ influxdb_write_user | string }}", "{{ influxdb_write_password }}"]
      read: ["{{ influxdb_read_user | string }}", "{{ influxdb_read_password }}"]
  register: __influxdb_accounts
  changed_when: __influxdb_accounts.stdout | default('') | length > 0
  failed_when: false
  no_log: true

- name: Say why that failed, which no_log hides
  ansible.builtin.fail:
    msg: "{{ __influxdb_accounts.stderr | default('', true) or 'python3 could not be run. Install it.' }}"
  when: __influxdb_accounts.rc | default(1) != 0
