---
argument_specs:
  main:
    short_description: Run stressors of stress-ng, one after another
    description: A workload that an experiment names. C(bootmatrix workloads stress_ng) shows its metrics.
    options:
      stressors:
        description: Each gives a metric of its name. The first is primary.
        type: list
        elements: str
        default: [switch, sock, msg, sem, fork]
        # Those that measure something and leave the machine as it was.
        choices:
          - atomic
          - bsearch
          - cache
          - context
          - cpu
          - crypt
          - dentry
          - eventfd
          - fault
          - fifo
          - fork
          - funccall
          - futex
          - get
          - malloc
          - matrix
          - memcpy
          - mmap
          - mq
          - msg
          - mutex
          - "null"
          - open
          - pipe
          - poll
          - pthread
          - qsort
          - sem
          - sem-sysv
          - sendfile
          - signal
          - sock
          - str
          - switch
          - udp
          - vecmath
          - vfork
          - yield
          - zero
      seconds:
        description: How long each stressor runs.
        type: int
        default: 5
      workers:
        description: Copies of each stressor. 0 is one for each online CPU.
        type: int
        default: 0
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
