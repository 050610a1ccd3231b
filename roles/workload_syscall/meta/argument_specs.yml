---
argument_specs:
  main:
    short_description: Time system calls, context switches, page faults and the creation of processes, threads and files
    description: A workload that an experiment names. C(bootmatrix workloads syscall) shows its metrics.
    options:
      seconds:
        description: How long each of the six primitives is repeated in one run.
        type: float
        default: 1
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
