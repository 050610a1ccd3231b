---
argument_specs:
  main:
    short_description: Build copies of the Lua interpreter from its C source, in parallel
    description: A workload that an experiment names. C(bootmatrix workloads compile) shows its metrics.
    options:
      copies:
        description: How many are built. Each is 33 files to compile and one program to link.
        type: int
        default: 20
      optimization:
        description: The compiler's `-O` level.
        type: int
        choices: [0, 1, 2, 3]
        default: 2
      threads:
        description: Compilers that run at once. 0 is one for each online CPU.
        type: int
        default: 0
      windows_compiler:
        description: The name or path of a compiler on a Windows host that takes GCC's flags.
        type: str
        default: gcc.exe
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
