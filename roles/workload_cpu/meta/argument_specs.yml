---
argument_specs:
  main:
    short_description: Time integer, AES, hash and floating-point work in user space
    description: A workload that an experiment names. C(bootmatrix workloads cpu) shows its metrics.
    options:
      seconds:
        description: How long each of the four tests is repeated.
        type: float
        default: 2
      threads:
        description: 0 is one for each online CPU.
        type: int
        default: 0
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
