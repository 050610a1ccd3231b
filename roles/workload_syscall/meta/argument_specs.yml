---
argument_specs:
  main:
    short_description: Time system calls, context switches, page faults and the creation of processes, threads and files
    options:
      seconds:
        description: How long each of the six primitives is repeated in one run.
        type: float
        default: 1
