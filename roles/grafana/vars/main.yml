---
__grafana_shipped: "{{ role_path | dirname | dirname }}/dashboards"
__grafana_secrets_file: /etc/bootmatrix/grafana.env
__grafana_secrets:
  GRAFANA_ADMIN_PASSWORD: "{{ grafana_admin_password }}"
  INFLUX_URL: "{{ grafana_influxdb_url }}"
  INFLUX_BUCKET: "{{ grafana_influxdb_bucket }}"
  INFLUX_USER: "{{ grafana_influxdb_user }}"
  INFLUX_TOKEN: "{{ grafana_influxdb_token }}"
# The password stays out of grafana.ini, which cannot hold every character, and out of the other role's output.
__grafana_ini:
  server:
    http_addr: 127.0.0.1
  security:
    admin_password: $__env{GRAFANA_ADMIN_PASSWORD}
