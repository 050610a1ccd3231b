---
argument_specs:
  main:
    short_description: Time the exits from a VM under KVM, which is where L1TF's flush, VMSCAPE and ibpb-vmexit are paid
    description: A workload that an experiment names. C(bootmatrix workloads vmexit) shows its metrics.
    options:
      seconds:
        description: How long each kind of exit is repeated in one run.
        type: float
        default: 2
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
