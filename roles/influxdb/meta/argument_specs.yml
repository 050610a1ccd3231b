---
argument_specs:
  main:
    short_description: Install the distribution's InfluxDB 1.x with a database and three accounts
    description: The playbook bootmatrix.lab.monitoring applies it.
    options:
      influxdb_address:
        description: The address to listen on. With 0.0.0.0, other machines can reach the server.
        type: str
        default: 127.0.0.1
      influxdb_port:
        description: The port to listen on.
        type: int
        default: 8086
      influxdb_database:
        description: The database for the results. It keeps them for ever.
        type: str
        default: bootmatrix
      influxdb_admin_user:
        description: The account that manages the server.
        type: str
        default: admin
      influxdb_admin_password:
        description: Its password.
        type: str
        required: true
      influxdb_write_user:
        description: The account that pushes. It cannot read.
        type: str
        default: bootmatrix
      influxdb_write_password:
        description: Its password.
        type: str
        required: true
      influxdb_read_user:
        description: The account for Grafana. It cannot write.
        type: str
        default: grafana
      influxdb_read_password:
        description: Its password.
        type: str
        required: true
      influxdb_certificate:
        description: A PEM certificate on the server, which turns TLS on.
        type: str
        default: ""
      influxdb_private_key:
        description: The certificate's key, if it is in a file of its own. The user influxdb must be able to read it.
        type: str
        default: ""
