---
argument_specs:
  main:
    short_description: Demosaic, denoise and sharpen large raw photos with RawTherapee
    description: A workload that an experiment names. C(bootmatrix workloads rawtherapee) shows its metrics.
    options:
      photos:
        description: Raw files that one run develops.
        type: int
        default: 3
      width:
        description: A photo's width in pixels, at most 30000. Its height is two thirds of that.
        type: int
        default: 6000
      demosaic:
        description: The method that makes full colour from the Bayer pattern.
        type: str
        choices: [amaze, rcd, dcb, lmmse]
        default: amaze
      threads:
        description: 0 is one for each online CPU.
        type: int
        default: 0
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
