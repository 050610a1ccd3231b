---
- name: Require secrets that are one line of text
  ansible.builtin.assert:
    that: lookup('vars', item) is string and lookup('vars', item) is match('.+\Z')
    fail_msg: "{{ item }} is empty, or not one line of text. Give it a value, in quotes."
    quiet: true
  loop: [grafana_admin_password, grafana_influxdb_token]

# With these, the other role signs in with the text of grafana.ini, which holds no password here.
- name: Refuse the other role's settings that need Grafana's API
  ansible.builtin.assert:
    that:
      - grafana_api_keys | default([]) | length == 0
      - grafana_use_provisioning | default(true) | bool or grafana_datasources | default([]) | length == 0
    fail_msg: >-
      This role cannot use Grafana's API. Remove grafana_api_keys and grafana_use_provisioning,
      and make keys in Grafana itself.
    quiet: true

# The other role would have Grafana read the folder above ours. It updates no dashboard that it finds twice.
- name: Refuse the other role's dashboards
  ansible.builtin.assert:
    that: grafana_dashboards | default([]) | length == 0
    fail_msg: >-
      With grafana_dashboards, Grafana would load our dashboards twice and stop updating them.
      Remove it, and import those dashboards in Grafana itself.
    quiet: true

# A fact, because the other role adds its defaults with a fact, which a role's parameter would hide.
- name: Add our settings to the inventory's grafana_ini
  ansible.builtin.set_fact:
    grafana_ini: "{{ __grafana_ini | combine(grafana_ini | default({}), recursive=true) }}"
  no_log: true

# Facts, because the other role's defaults would beat ours. Ansible refuses its empty texts as conditions.
- name: Replace the other role's defaults
  ansible.builtin.set_fact:
    grafana_version: "{{ grafana_version }}"
    grafana_rhsm_subscription: "{{ grafana_rhsm_subscription | default(false, true) }}"
    grafana_rhsm_repo: "{{ grafana_rhsm_repo | default(false, true) }}"

- name: Make the settings' folders
  ansible.builtin.file:
    path: "{{ grafana_root }}/{{ item }}"
    state: directory
    mode: "0755"
  loop: [etc/bootmatrix, etc/systemd/system/grafana-server.service.d]

- name: Write the secrets
  ansible.builtin.template:
    src: grafana.env.j2
    dest: "{{ grafana_root }}{{ __grafana_secrets_file }}"
    mode: "0600"
  register: __grafana_settings
  diff: false
  no_log: true

- name: Have systemd pass the secrets to Grafana
  ansible.builtin.copy:
    content: |
      [Service]
      EnvironmentFile={{ __grafana_secrets_file }}
    dest: "{{ grafana_root }}/etc/systemd/system/grafana-server.service.d/bootmatrix.conf"
    mode: "0644"
