---
argument_specs:
  main:
    short_description: Run a game or a graphics benchmark on the desktop, and capture its frames with PresentMon
    description: A workload that an experiment names. C(bootmatrix workloads presentmon) shows its metrics.
    options:
      program:
        description: The full path of the program on the host. It must get to its scene with no input.
        type: str
        required: true
      arguments:
        description: The rest of its command line.
        type: str
      process:
        description: The file name of the program that draws, such as game.exe, where `program` is only its launcher.
        type: str
      delay:
        description: Seconds from the start of that process to the start of the capture.
        type: int
        default: 30
      seconds:
        description: The length of the capture.
        type: int
        default: 60
      wait:
        description: The most seconds to wait for the desktop, and then for the process.
        type: int
        default: 180
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
