---
influxdb_address: 127.0.0.1
influxdb_port: 8086
influxdb_database: bootmatrix
influxdb_admin_user: admin
influxdb_write_user: bootmatrix
influxdb_read_user: grafana
influxdb_certificate: ""
influxdb_private_key: ""
