---
grafana_version: 13.2.3
grafana_influxdb_url: http://127.0.0.1:8086
grafana_influxdb_bucket: bootmatrix
grafana_influxdb_user: grafana
grafana_root: /
