---
argument_specs:
  main:
    short_description: Measure bulk TCP throughput, over loopback or from a peer
    description: A workload that an experiment names. C(bootmatrix workloads iperf3) shows its metrics.
    options:
      seconds:
        description: How long data is sent.
        type: int
        default: 10
      direction:
        description: Whether the host, which has the server, receives or sends.
        type: str
        choices: [receive, send]
        default: receive
      streams:
        description: Connections at once.
        type: int
        default: 1
      block_bytes:
        description: Bytes in each read and write. Fewer make more system calls.
        type: int
        default: 131072
      server_port:
        description: A free port on the host.
        type: int
        default: 11201
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
