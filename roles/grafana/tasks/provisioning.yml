---
# The dashboards' folder is named in dashboards/provisioning/dashboards/.
- name: Copy the dashboards and the provisioning files
  ansible.builtin.copy:
    src: "{{ __grafana_shipped }}/{{ item.key }}/"
    dest: "{{ grafana_root }}/{{ item.value }}/"
    mode: "0644"
    directory_mode: "0755"
  loop: "{{ __grafana_places | dict2items }}"
  vars:
    __grafana_places:
      json: var/lib/grafana/dashboards/bootmatrix
      provisioning: etc/grafana/provisioning
  register: __grafana_provisioning
