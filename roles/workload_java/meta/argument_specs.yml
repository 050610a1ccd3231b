---
argument_specs:
  main:
    short_description: Run benchmarks of the DaCapo suite on OpenJDK, one after another
    description: A workload that an experiment names. C(bootmatrix workloads java) shows its metrics.
    options:
      benchmarks:
        description: Each gives a metric of its name. The first is primary.
        type: list
        elements: str
        default: [h2, jython, xalan]
        choices:
          - avrora
          - batik
          - biojava
          - cassandra
          - eclipse
          - fop
          - graphchi
          - h2
          - h2o
          - jme
          - jython
          - kafka
          - luindex
          - lusearch
          - lusearch-fix
          - pmd
          - spring
          - sunflow
          - tomcat
          - tradebeans
          - tradesoap
          - xalan
          - zxing
      input:
        description: The size of DaCapo's input.
        type: str
        choices: [small, default, large]
        default: default
      iterations:
        description: Repeats in one Java process. The last is timed, and the others warm up its compiler.
        type: int
        default: 5
      heap_mib:
        description: The fixed size of Java's heap, in MiB.
        type: int
        default: 2048
      threads:
        description: The CPUs that Java is told it has. 0 is one for each online CPU.
        type: int
        default: 0
      jar:
        description: The full path of a DaCapo jar on the host, in place of the pinned one.
        type: str
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
