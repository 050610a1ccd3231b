---
systems: [linux]
sizes:
  full:
    seconds: 6.5
    time_limit: 600
  quick:
    seconds: 1
    time_limit: 120
    options: {seconds: 0.12}
minimum: {seconds: 0.001, time_limit: 1}
metrics:
  null_call:
    unit: ns
    better: lower
    primary: true
    pattern: '^null_call (\S+) ns'
  context_switch:
    unit: ns
    better: lower
    pattern: '^context_switch (\S+) ns'
  page_fault:
    unit: ns
    better: lower
    pattern: '^page_fault (\S+) ns'
  process_create:
    unit: ns
    better: lower
    pattern: '^process_create (\S+) ns'
  thread_create:
    unit: ns
    better: lower
    pattern: '^thread_create (\S+) ns'
  file_create:
    unit: ns
    better: lower
    pattern: '^file_create (\S+) ns'
