---
argument_specs:
  main:
    short_description: Measure the latency and throughput of small messages, over loopback or from a peer
    description: A workload that an experiment names. C(bootmatrix workloads sockperf) shows its metrics.
    options:
      seconds:
        description: The length of each of a run's two tests.
        type: int
        default: 5
      protocol:
        description: With udp, throughput counts the messages sent, whether or not they arrive.
        type: str
        choices: [tcp, udp]
        default: tcp
      message_size:
        description: Bytes in a message.
        type: int
        default: 14
      server_port:
        description: A free port on the host.
        type: int
        default: 11111
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
