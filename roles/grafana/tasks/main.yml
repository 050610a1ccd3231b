---
# The two roles share the prefix `grafana_`, so the other's variables work here as they are.
- name: Give Grafana its settings before its first start
  ansible.builtin.import_tasks: settings.yml

- name: Add Grafana's repository for dnf5, which the other role does not know
  ansible.builtin.yum_repository:
    name: grafana
    description: grafana
    baseurl: "{{ grafana_yum_repo | default('https://rpm.grafana.com') }}"
    gpgkey: "{{ grafana_yum_key | default('https://rpm.grafana.com/gpg.key') }}"
    gpgcheck: true
    repo_gpgcheck: true
  when: ansible_facts.pkg_mgr == 'dnf5' and grafana_manage_repo | default(true) | bool

- name: Install Grafana
  ansible.builtin.include_role:
    name: grafana.grafana.grafana
  vars:
    # A folder without JSON. That role would otherwise load ours a second time, outside their folder.
    grafana_dashboards_dir: "{{ role_path }}/meta"

- name: Provision the data source, the dashboards and the alerts
  ansible.builtin.import_tasks: provisioning.yml

- name: Restart Grafana with what has changed
  ansible.builtin.systemd_service:
    name: grafana-server
    state: restarted
    daemon_reload: true
  when: (__grafana_settings is changed or __grafana_provisioning is changed) and not ansible_check_mode
