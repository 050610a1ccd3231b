---
systems: [linux, windows]
sizes:
  full:
    seconds: 10
    time_limit: 600
  quick:
    seconds: 1
    time_limit: 120
minimum: {space_mib: 1, time_limit: 1}
is_command: true
metrics:
  time:
    description: The time of the whole run, on Linux with the start of its shell. Not with `format`.
    unit: s
    better: lower
    primary: true
    run_time: true
  value:
    description: The number that the pattern reads. `json_path` gives it too.
    unit: ""
    better: higher
    primary_with: pattern
    pattern_option: pattern
    unit_option: unit
    better_option: better
