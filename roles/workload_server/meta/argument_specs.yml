---
argument_specs:
  main:
    short_description: Fetch a small file from nginx over loopback or from a peer, at full speed or a fixed rate
    description: A workload that an experiment names. C(bootmatrix workloads server) shows its metrics.
    options:
      rate:
        description: Requests a second, of all connections together. Without it, each follows the last at once.
        type: int
      connections:
        description: Connections that stay open, each with one request at a time.
        type: int
        default: 16
      workers:
        description: nginx's worker processes. 0 is one for each online CPU.
        type: int
        default: 1
      file_bytes:
        description: The size of the file.
        type: int
        default: 1024
      seconds:
        description: How long requests are sent.
        type: int
        default: 10
      server_port:
        description: A free port on the host.
        type: int
        default: 11180
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
