---
argument_specs:
  main:
    short_description: Read and write a file as CrystalDiskMark or a web server does
    description: A workload that an experiment names. C(bootmatrix workloads fio) shows its metrics.
    options:
      profile:
        description: The block size, then the queue depth (q) and threads (t). 4k is random. web-server only reads.
        type: str
        choices: [4k-q1t1, 4k-q32t1, 4k-q8t8, 4k-q32t16, seq1m-q1t1, seq1m-q8t1, seq128k-q32t1, web-server]
        default: 4k-q32t1
      storage:
        description: Whether the file is on the work directory's disk or in memory.
        type: str
        choices: [disk, ram]
        default: disk
      rate:
        description: I/O operations a second, of all threads together. Without it, fio runs at full speed.
        type: int
      file_mib:
        description: The size of the file, in MiB.
        type: int
        default: 1024
      seconds:
        description: How long the file is read, and then how long it is written.
        type: int
        default: 5
      windows_folder:
        description: On Windows, a folder in place of the work directory. Storage in memory needs one on a RAM disk.
        type: str
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
