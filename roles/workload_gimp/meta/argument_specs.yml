---
argument_specs:
  main:
    short_description: Load, edit and save large JPEG photos with GIMP in batch mode
    description: A workload that an experiment names. C(bootmatrix workloads gimp) shows its metrics.
    options:
      operations:
        description: Each gives a metric of its name. The first is primary.
        type: list
        elements: str
        choices: [unsharp-mask, resize, rotate, auto-levels]
        default: [unsharp-mask, resize, rotate, auto-levels]
      photos:
        description: Photos that each operation edits.
        type: int
        default: 2
      width:
        description: A photo's width in pixels, at most 30000. Its height is two thirds of that.
        type: int
        default: 6000
      threads:
        description: 0 is one for each online CPU, up to GIMP's limit of 64.
        type: int
        default: 0
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
