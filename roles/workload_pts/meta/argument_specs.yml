---
argument_specs:
  main:
    short_description: Run a Phoronix Test Suite profile that is installed on the host
    description: A workload that an experiment names. C(bootmatrix workloads pts) shows its metrics.
    options:
      profile:
        description: Its full name with its version, such as `pts/osbench-1.0.2`.
        type: str
        required: true
      unit:
        description: The result's unit, as PTS spells it. Another unit fails the workload.
        type: str
        required: true
      better:
        description: Which way the result is better. If PTS says otherwise, the workload fails.
        type: str
        choices: [higher, lower]
        required: true
      choices:
        description: By the identifier of each of the profile's options, the name of one entry in its menu.
        type: dict
      result:
        description: Part of the description of the wanted result, where one run gives several in that unit.
        type: str
      home:
        description: The folder on the host that holds PTS's `test-profiles` and `installed-tests`.
        type: str
        default: /var/lib/phoronix-test-suite
      space_mib:
        description: The free space that the profile needs beyond a copy of itself, in MiB.
        type: int
        default: 1024
      threads:
        description: The CPUs that the profile is told it has. 0 is one for each online CPU.
        type: int
        default: 0
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
