---
argument_specs:
  main:
    short_description: Time arithmetic that no mitigation slows, to show when something else has changed
    description: A workload that an experiment names. C(bootmatrix workloads control) shows its metrics.
    options:
      seconds:
        description: How long the arithmetic is repeated in one run.
        type: float
        default: 0.5
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
