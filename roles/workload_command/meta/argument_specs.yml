---
argument_specs:
  main:
    short_description: Time any command, or read a number from its output
    description: A workload that an experiment names. C(bootmatrix workloads command) shows its metrics.
    options:
      run:
        description: Shell commands for one run. The first that fails ends the run and fails the workload.
        type: str
        required: true
      prepare:
        description: Shell commands that run once a boot, before the warm-up. They are not timed.
        type: str
      windows_run:
        description: PowerShell in place of `run` on Windows hosts, for a fleet of both systems.
        type: str
      windows_prepare:
        description: PowerShell in place of `prepare`, which is not used with `windows_run`.
        type: str
      pattern:
        description: A regular expression that matches the output once, with one group around the number.
        type: str
      unit:
        description: The unit of that number.
        type: str
      better:
        description: Which way that number is better.
        type: str
        choices: [higher, lower]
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
