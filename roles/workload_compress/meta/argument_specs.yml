---
argument_specs:
  main:
    short_description: Run the LZMA benchmark of 7-Zip
    description: A workload that an experiment names. C(bootmatrix workloads compress) shows its metrics.
    options:
      dictionary_bits:
        description: The largest dictionary, as a power of two. 25 is 32 MiB.
        type: int
        choices: [18, 19, 20, 21, 22, 23, 24, 25, 26]
        default: 25
      threads:
        description: 0 is one for each online CPU.
        type: int
        default: 0
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
