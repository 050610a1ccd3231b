---
__nightly_clock: ([01]?[0-9]|2[0-3]):[0-5][0-9]\Z
__nightly_environment_file: "{{ nightly_environment_folder }}/{{ nightly_name }}.env"
__nightly_variables:
  BOOTMATRIX_WEBHOOK_URL: "{{ nightly_webhook_url }}"
  INFLUX_URL: "{{ nightly_influx_url }}"
  INFLUX_TOKEN: "{{ nightly_influx_token }}"
  INFLUX_ORG: "{{ nightly_influx_org }}"
  INFLUX_BUCKET: "{{ nightly_influx_bucket }}"
  INFLUX_CA_CERT: "{{ nightly_influx_ca_cert }}"
__nightly_bootmatrix: ["{{ nightly_python }}", -m, bootmatrix]
__nightly_hosts: "{{ [nightly_inventory] | flatten | map('regex_replace', '^', '--inventory=') }}"
__nightly_target:
  - "{{ nightly_experiment }}"
  - "{{ __nightly_hosts }}"
  - "{{ ['--limit=' ~ nightly_limit] if nightly_limit else [] }}"
__nightly_options:
  - --results={{ nightly_results }}
  - --deadline={{ nightly_deadline }}
  - --way-home={{ nightly_way_home_minutes }}
__nightly_passed_on: "{{ ['--', nightly_ansible_options] if nightly_ansible_options else [] }}"
__nightly_parts: ["{{ __nightly_bootmatrix }}", nightly, "{{ __nightly_target }}", "{{ __nightly_options }}"]
__nightly_command: "{{ [__nightly_parts, __nightly_passed_on] | flatten | map('string') }}"
