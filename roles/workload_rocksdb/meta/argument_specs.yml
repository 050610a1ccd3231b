---
argument_specs:
  main:
    short_description: Fill and read a RocksDB database with db_bench
    description: A workload that an experiment names. C(bootmatrix workloads rocksdb) shows its metrics.
    options:
      benchmarks:
        description: Each gives a metric of its name. The first is primary.
        type: list
        elements: str
        choices: [readwhilewriting, readrandom, fillrandom]
        default: [readwhilewriting, readrandom, fillrandom]
      keys:
        description: Keys in the database, and writes of fillrandom. A key has 16 bytes and its value 100.
        type: int
        default: 1000000
      seconds:
        description: How long each benchmark that reads runs.
        type: int
        default: 5
      threads:
        description: 0 is one for each online CPU. readwhilewriting adds one that writes.
        type: int
        default: 0
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
