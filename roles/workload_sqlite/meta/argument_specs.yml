---
argument_specs:
  main:
    short_description: Insert rows into an SQLite database, one a transaction and many in one
    description: A workload that an experiment names. C(bootmatrix workloads sqlite) shows its metrics.
    options:
      transactions:
        description: Transactions in one run, each of one row.
        type: int
        default: 2500
      inserts:
        description: Rows that one further transaction inserts.
        type: int
        default: 500000
      journal:
        description: SQLite's journal mode.
        type: str
        choices: [delete, wal]
        default: delete
      synchronous:
        description: How often SQLite waits for the disk.
        type: str
        choices: [full, normal, "off"]
        default: full
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
