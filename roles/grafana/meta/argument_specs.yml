---
argument_specs:
  main:
    short_description: Install Grafana through grafana.grafana.grafana, with our data source, dashboards and alerts
    description: The playbook bootmatrix.lab.monitoring applies it.
    options:
      grafana_admin_password:
        description: The password of Grafana's user admin. Grafana takes it at its first start only.
        type: str
        required: true
      grafana_version:
        description: Grafana's release, or `latest`. The dashboards are checked with the default's library.
        type: str
        default: 13.2.3
      grafana_influxdb_url:
        description: InfluxDB's address, as Grafana's host sees it.
        type: str
        default: http://127.0.0.1:8086
      grafana_influxdb_bucket:
        description: The database or bucket.
        type: str
        default: bootmatrix
      grafana_influxdb_user:
        description: An account that may read. On InfluxDB 2.x and 3.x, any name.
        type: str
        default: grafana
      grafana_influxdb_token:
        description: That account's password. On InfluxDB 2.x and 3.x, a token that may read.
        type: str
        required: true
      grafana_root:
        description: The folder below which this role's own files go. Only tests change it.
        type: str
        default: /
