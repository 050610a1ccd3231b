---
argument_specs:
  main:
    short_description: Run a page of JavaScript, DOM, worker and fetch tests in headless Chromium
    description: A workload that an experiment names. C(bootmatrix workloads browser) shows its metrics.
    options:
      seconds:
        description: How long each of the four tests is timed, after a quarter as long to warm up.
        type: int
        default: 4
      workers:
        description: Web workers in the test `messages`. 0 is one for each online CPU.
        type: int
        default: 1
      sandbox:
        description: Whether Chromium's sandbox is on, as it is for people who browse.
        type: bool
        default: true
      time_limit:
        description: Seconds after which one run is ended, in place of the size's limit.
        type: int
