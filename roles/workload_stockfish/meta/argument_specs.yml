---
argument_specs:
  main:
    short_description: Search the chess positions of Stockfish's own benchmark
    description: A workload that an experiment names. C(bootmatrix workloads stockfish) shows its metrics.
    options:
      depth:
        description: How deep each position is searched, in half moves.
        type: int
        default: 16
      hash_mib:
        description: The size of the hash table, in MiB.
        type: int
        default: 128
      threads:
        description: 0 is one for each online CPU.
        type: int
        default: 0
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
