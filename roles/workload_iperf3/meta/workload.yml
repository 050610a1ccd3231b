---
systems: [linux]
client: client.sh
sizes:
  full:
    seconds: 10.5
    time_limit: 600
  quick:
    seconds: 2.5
    time_limit: 120
    options: {seconds: 2}
minimum: {seconds: 1, streams: 1, block_bytes: 1, server_port: 1, time_limit: 1}
work: {unit: byte, json_path: end.sum_received.bytes}
metrics:
  throughput:
    description: What arrived, without headers.
    unit: bit/s
    better: higher
    primary: true
    json_path: end.sum_received.bits_per_second
errors:
  - pattern: 'unable to start listener'
    remedy: Choose another `server_port`
  - '"error":'
