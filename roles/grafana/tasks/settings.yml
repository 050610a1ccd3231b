---
- name: Require secrets that are one line of text
  ansible.builtin.assert:
    that: lookup('vars', item) is string and lookup('vars', item) is match('.+\Z')
    fail_msg: "{{ item }} is empty, or not one line of text. Give it a value, in quotes."
    quiet: true
  loop: [grafana_admin_password, grafana_influxdb_token]

# A fact, because the other role adds its defaults with a fact, which a role's parameter would hide.
- name: Add our settings to the inventory's grafana_ini
  ansible.builtin.set_fact:
    grafana_ini: "{{ __grafana_ini | combine(grafana_ini | default({}), recursive=true) }}"
  no_log: true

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
