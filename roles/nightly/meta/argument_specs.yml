---
argument_specs:
  main:
    short_description: Run `bootmatrix nightly` every night on a controller
    description: The playbook bootmatrix.lab.nightly applies it.
    options:
      nightly_experiment:
        description: An experiment's name, or the path of its file.
        type: str
        default: nightly
      nightly_start:
        description: When a night starts, on the controller's clock.
        type: str
        default: "22:00"
      nightly_deadline:
        description: When the hosts must be home.
        type: str
        default: "07:00"
      nightly_way_home_minutes:
        description: How long before the deadline an unfinished sweep is stopped.
        type: int
        default: 30
      nightly_inventory:
        description: An inventory, or a list of them. By default those that the playbook is run with.
        type: raw
      nightly_limit:
        description: Only these hosts of the lab.
        type: str
        default: ""
      nightly_ansible_options:
        description: Options for ansible-playbook, such as --vault-password-file=FILE. They are no place for a secret.
        type: list
        elements: str
        default: []
      nightly_directory:
        description: Where the night runs, and relative paths start. By default where the playbook is run.
        type: str
      nightly_results:
        description: Where sweeps are stored.
        type: str
        default: results
      nightly_user:
        description: Who runs the night, with their SSH keys. By default who runs the playbook.
        type: str
      nightly_python:
        description: The Python that has bootmatrix. By default the one that runs the playbook.
        type: str
      nightly_webhook_url:
        description: The webhook for the summary. By default BOOTMATRIX_WEBHOOK_URL of the playbook's environment.
        type: str
      nightly_influx_url:
        description: INFLUX_URL. By default from the playbook's environment, as are the next four.
        type: str
      nightly_influx_token:
        description: INFLUX_TOKEN.
        type: str
      nightly_influx_org:
        description: INFLUX_ORG.
        type: str
      nightly_influx_bucket:
        description: INFLUX_BUCKET.
        type: str
      nightly_influx_ca_cert:
        description: INFLUX_CA_CERT.
        type: str
      nightly_environment:
        description: More environment variables, such as https_proxy. They are kept as secrets.
        type: dict
        default: {}
      nightly_name:
        description: The name of the units and the environment file. Each experiment needs its own.
        type: str
        default: bootmatrix-nightly
      nightly_scheduler:
        description: With cron, no unit is written.
        type: str
        choices: [systemd, cron]
        default: systemd
      nightly_unit_folder:
        description: Where the units go.
        type: str
        default: /etc/systemd/system
      nightly_environment_folder:
        description: Where the environment file goes.
        type: str
        default: /etc/bootmatrix
      nightly_start_timer:
        description: If false, the files are written and systemd is told nothing.
        type: bool
        default: true
