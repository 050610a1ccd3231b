---
argument_specs:
  main:
    short_description: Run a line of shell, to inject a fault
    options:
      line:
        description: The shell to run.
        type: str
        default: "true"
      time_limit:
        description: Seconds after which a run is ended.
        type: float
