---
argument_specs:
  main:
    short_description: Turn scanned pages into a searchable PDF/A with OCRmyPDF
    description: A workload that an experiment names. C(bootmatrix workloads ocrmypdf) shows its metrics.
    options:
      pages:
        description: A4 pages at 300 dpi.
        type: int
        default: 24
      lines:
        description: Lines of ten words on each page. 45 fill it.
        type: int
        choices: [10, 20, 45]
        default: 45
      threads:
        description: Pages that are read at once. 0 is one for each online CPU.
        type: int
        default: 0
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
