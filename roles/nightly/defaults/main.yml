---
nightly_experiment: nightly
nightly_start: "22:00"
nightly_deadline: "07:00"
nightly_way_home_minutes: 30
nightly_inventory: "{{ ansible_inventory_sources }}"
nightly_limit: ""
nightly_ansible_options: []
nightly_directory: "{{ lookup('env', 'PWD') }}"
nightly_results: results
nightly_user: "{{ ansible_facts.user_id | default('') }}"
nightly_python: "{{ ansible_playbook_python }}"
nightly_webhook_url: "{{ lookup('env', 'BOOTMATRIX_WEBHOOK_URL') }}"
nightly_influx_url: "{{ lookup('env', 'INFLUX_URL') }}"
nightly_influx_token: "{{ lookup('env', 'INFLUX_TOKEN') }}"
nightly_influx_org: "{{ lookup('env', 'INFLUX_ORG') }}"
nightly_influx_bucket: "{{ lookup('env', 'INFLUX_BUCKET') }}"
nightly_influx_ca_cert: "{{ lookup('env', 'INFLUX_CA_CERT') }}"
nightly_environment: {}
nightly_name: bootmatrix-nightly
nightly_scheduler: systemd
nightly_unit_folder: /etc/systemd/system
nightly_environment_folder: /etc/bootmatrix
nightly_start_timer: true
