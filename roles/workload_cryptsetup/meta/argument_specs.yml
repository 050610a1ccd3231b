---
argument_specs:
  main:
    short_description: Run the benchmark of cryptsetup, in memory, on the kernel's ciphers and on key derivation
    description: A workload that an experiment names. C(bootmatrix workloads cryptsetup) shows its metrics.
    options:
      algorithms:
        description: Ciphers, each with the bits of its key, and hashes for PBKDF2.
        type: list
        elements: str
        choices:
          - aes-xts-512
          - aes-xts-256
          - serpent-xts-512
          - serpent-xts-256
          - twofish-xts-512
          - twofish-xts-256
          - pbkdf2-sha256
          - pbkdf2-sha512
          - pbkdf2-whirlpool
        default: [aes-xts-512, aes-xts-256, pbkdf2-sha256, pbkdf2-sha512]
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
