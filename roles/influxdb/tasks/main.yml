---
- name: Require a system whose distribution packages InfluxDB
  ansible.builtin.assert:
    that: ansible_facts.os_family == 'Debian'
    fail_msg: >-
      InfluxDB is installed from Debian's or Ubuntu's package, and this is {{ ansible_facts.distribution }}.
      Choose another host, or use compose.yml.
    quiet: true

# YAML reads 0123 as 83 and `no` as false, which would set a password that nobody knows.
- name: Require passwords that are text
  ansible.builtin.assert:
    that: lookup('vars', item) is string and lookup('vars', item) | length > 0
    fail_msg: "{{ item }} is empty or not text. Give it a password, in quotes."
    quiet: true
  loop: [influxdb_admin_password, influxdb_write_password, influxdb_read_password]

# Before the package, which starts the server: on its own it listens everywhere, with no authentication.
- name: Make the configuration's folder
  ansible.builtin.file:
    path: /etc/influxdb
    state: directory
    mode: "0755"

- name: Configure InfluxDB
  ansible.builtin.template:
    src: influxdb.conf.j2
    dest: /etc/influxdb/influxdb.conf
    mode: "0644"
    backup: true
  register: __influxdb_configuration

- name: Install InfluxDB
  ansible.builtin.apt:
    name: influxdb
    install_recommends: false
    cache_valid_time: 3600

# Not a handler: the accounts below need the new configuration.
- name: Start InfluxDB
  ansible.builtin.systemd_service:
    name: influxdb
    enabled: true
    state: "{{ 'restarted' if __influxdb_configuration is changed else 'started' }}"
  when: not ansible_check_mode

- name: Set the database and the accounts up
  ansible.builtin.import_tasks: accounts.yml
  when: not ansible_check_mode
