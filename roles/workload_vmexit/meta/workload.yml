---
systems: [linux]
sizes:
  full:
    seconds: 4.5
    time_limit: 600
  quick:
    seconds: 1.5
    time_limit: 120
    options: {seconds: 0.5}
minimum: {seconds: 0.01, time_limit: 1}
runs_vms: true
costs: totals
metrics:
  heavy:
    description: An exit that reaches user space, as one for an emulated device does.
    unit: ns
    better: lower
    primary: true
    pattern: '^heavy (\S+) ns'
  light:
    description: An exit that stays in the kernel.
    unit: ns
    better: lower
    pattern: '^light (\S+) ns'
