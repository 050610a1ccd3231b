---
argument_specs:
  main:
    short_description: Time any command or script, or read numbers from its output
    description: A workload that an experiment names. C(bootmatrix workloads command) shows its metrics.
    options:
      run:
        description: Shell commands for one run. The first that fails ends the run and fails the workload.
        type: str
      script:
        description: In place of `run`, a file beside the experiment or in the lab's folder. It is copied to the host.
        type: path
      arguments:
        description: The script's arguments, as you would type them in a shell.
        type: str
      prepare:
        description: Shell commands that run once a boot, before the warm-up. They are not timed.
        type: str
      windows_run:
        description: PowerShell in place of `run` on Windows hosts, for a fleet of both systems.
        type: str
      windows_script:
        description: A PowerShell file in place of `script` on Windows hosts.
        type: path
      windows_prepare:
        description: PowerShell in place of `prepare`, which is not used with `windows_run` or `windows_script`.
        type: str
      pattern:
        description: A regular expression that matches the output once, with one group around the number.
        type: str
      json_path:
        description: In place of `pattern`, the keys and list positions that lead to a number in JSON, joined by dots.
        type: str
      unit:
        description: The unit of that number. Required with `pattern` or `json_path`, as is `better`.
        type: str
      better:
        description: Which way that number is better.
        type: str
        choices: [higher, lower]
      metrics:
        description: >-
          Several numbers by name, of which the first is primary. Each has `pattern` or `json_path`, `unit` and `better`.
          With `per_second: true`, it is divided by the run's time.
        type: dict
      format:
        description: The harness whose results the output holds. Each benchmark in it gives a metric.
        type: str
        choices: [go, pyperf, google-benchmark, hyperfine]
      artifacts:
        description: Files or folders in the scratch folder to fetch after a boot's last run, as patterns such as `*.log`.
        type: list
        elements: str
      packages:
        description: Packages to install on Linux. Their versions are recorded as the tool's.
        type: list
        elements: str
      space_mib:
        description: The free space that the commands need in the work directory, in MiB.
        type: int
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
