---
# InfluxDB and Grafana on this machine's loopback. docs/guides/monitoring.md lists the four passwords to set.
services:
  influxdb:
    image: influxdb:1.8.10
    restart: unless-stopped
    ports:
      - 127.0.0.1:8086:8086
    environment:
      INFLUXDB_DB: bootmatrix
      INFLUXDB_HTTP_AUTH_ENABLED: "true"
      # The access log can hold a request's statement, and so a new account's password.
      INFLUXDB_HTTP_LOG_ENABLED: "false"
      INFLUXDB_HTTP_PPROF_ENABLED: "false"
      INFLUXDB_REPORTING_DISABLED: "true"
      INFLUXDB_ADMIN_USER: admin
      INFLUXDB_ADMIN_PASSWORD: ${INFLUXDB_ADMIN_PASSWORD:?choose a password of letters and digits}
      INFLUXDB_WRITE_USER: bootmatrix
      INFLUXDB_WRITE_USER_PASSWORD: ${INFLUXDB_WRITE_PASSWORD:?choose a password of letters and digits}
      INFLUXDB_READ_USER: grafana
      INFLUXDB_READ_USER_PASSWORD: ${INFLUXDB_READ_PASSWORD:?choose a password of letters and digits}
    volumes:
      - influxdb:/var/lib/influxdb

  grafana:
    image: grafana/grafana:${GRAFANA_VERSION:-13.2.3}
    restart: unless-stopped
    depends_on:
      - influxdb
    ports:
      - 127.0.0.1:3000:3000
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?choose a password of letters and digits}
      INFLUX_URL: http://influxdb:8086
      INFLUX_BUCKET: bootmatrix
      INFLUX_USER: grafana
      INFLUX_TOKEN: ${INFLUXDB_READ_PASSWORD:?choose a password of letters and digits}
    volumes:
      - grafana:/var/lib/grafana
      - ./dashboards/json:/var/lib/grafana/dashboards/bootmatrix:ro
      - ./dashboards/provisioning:/etc/grafana/provisioning:ro

volumes:
  influxdb:
  grafana:
