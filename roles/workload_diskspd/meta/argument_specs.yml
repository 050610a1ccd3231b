---
argument_specs:
  main:
    short_description: Run one of CrystalDiskMark's tests with DiskSpd
    description: A workload that an experiment names. C(bootmatrix workloads diskspd) shows its metrics.
    options:
      preset:
        description: 4k is random, seq has blocks of 128 KiB and seq1m of 1 MiB. Then the queue depth (q) and threads (t).
        type: str
        choices:
          - 4k-q1t1-read
          - 4k-q1t1-write
          - 4k-q32t1-read
          - 4k-q32t1-write
          - 4k-q8t8-read
          - 4k-q8t8-write
          - 4k-q32t16-read
          - 4k-q32t16-write
          - seq-q32t1-read
          - seq-q32t1-write
          - seq1m-q1t1-read
          - seq1m-q1t1-write
          - seq1m-q8t1-read
          - seq1m-q8t1-write
        default: 4k-q32t1-read
      folder:
        description: A folder on any drive, a RAM disk included, in place of the work directory.
        type: str
      file_mib:
        description: The size of the file, in MiB.
        type: int
        default: 1024
      seconds:
        description: How long the file is read or written.
        type: int
        default: 5
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
