---
argument_specs:
  main:
    short_description: Time reading, writing and copying memory, and its latency
    description: A workload that an experiment names. C(bootmatrix workloads memory) shows its metrics.
    options:
      buffer_mib:
        description: The memory that the threads share out, in MiB. Keep it several times the size of the CPU's caches.
        type: int
        default: 1024
      seconds:
        description: How long each of the four tests is repeated.
        type: float
        default: 2
      threads:
        description: 0 is one for each online CPU. Latency always uses one.
        type: int
        default: 0
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
