---
# Each server goes on the hosts of its inventory group. Leave a group out where the lab has its own.

# With localhost, this play runs and explains itself even when the inventory has neither group.
- name: Check the inventory
  hosts: all,localhost
  strategy: linear
  gather_facts: false
  run_once: true  # noqa: run-once[play]
  tasks:
    - name: Require a host for a server
      ansible.builtin.assert:
        that: (groups.influxdb | default([]) + groups.grafana | default([])) | length > 0
        fail_msg: The inventory has no host in the group influxdb or grafana. Add one to either, or to both.
        quiet: true

    - name: Require that the limit leaves such a host
      ansible.builtin.assert:
        that: (groups.influxdb | default([]) + groups.grafana | default([])) | intersect(ansible_play_hosts_all) | length > 0
        fail_msg: The limit leaves no host of the group influxdb or grafana. Name one, or give no limit.
        quiet: true

- name: Stand InfluxDB up
  hosts: influxdb
  become: true
  gather_facts: true
  gather_subset: ["!all", "!min", distribution]
  roles:
    - bootmatrix.lab.influxdb

- name: Stand Grafana up
  hosts: grafana
  become: true
  gather_facts: true
  roles:
    - bootmatrix.lab.grafana
