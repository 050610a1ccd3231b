---
argument_specs:
  main:
    short_description: Create, read, append to and delete small files, as a mail server does
    description: A workload that an experiment names. C(bootmatrix workloads postmark) shows its metrics.
    options:
      transactions:
        description: Transactions in one run.
        type: int
        default: 250000
      files:
        description: Files at the start. With too few for the transactions, PostMark runs out of them and fails.
        type: int
        default: 500
      smallest_file:
        description: The least size of a file, in bytes.
        type: int
        default: 500
      largest_file:
        description: The greatest size of a file, in bytes.
        type: int
        default: 10000
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
