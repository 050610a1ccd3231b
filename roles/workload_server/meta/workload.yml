---
systems: [linux]
client: client.sh
sizes:
  full:
    seconds: 10.5
    time_limit: 600
  quick:
    seconds: 1.5
    time_limit: 120
    options: {connections: 4, seconds: 1}
minimum: {rate: 1, connections: 1, workers: 0, file_bytes: 16, seconds: 1, server_port: 1, time_limit: 1}
work: {unit: request, pattern: '^requests .* \((\S+) replies\)'}
metrics:
  requests:
    description: Whole and correct replies.
    unit: requests/s
    better: higher
    primary: true
    pattern: '^requests (\S+) a second'
  latency:
    description: The mean time from when a request was due to the end of its reply.
    unit: us
    better: lower
    primary_with: rate
    pattern: '^latency (\S+) us'
  latency_p99:
    description: The 99th percentile of that time.
    unit: us
    better: lower
    pattern: '^latency_p99 (\S+) us'
  latency_p999:
    description: The 99.9th percentile.
    unit: us
    better: lower
    pattern: '^latency_p999 (\S+) us'
  latency_max:
    description: The slowest request.
    unit: us
    better: lower
    pattern: '^latency_max (\S+) us'
errors:
  - pattern: 'bind\(\) to \S+ failed'
    remedy: Choose another `server_port`
  - '\[(?:emerg|alert|crit|error)\]'
