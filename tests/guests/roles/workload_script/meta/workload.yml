---
systems: [linux]
sizes:
  full: {seconds: 1, time_limit: 600}
  quick: {seconds: 1, time_limit: 600}
metrics:
  uptime: {unit: s, better: lower, primary: true, pattern: '^uptime (\S+)'}
