---
systems: [linux]
client: client.sh
sizes:
  full:
    seconds: 15
    time_limit: 600
  quick:
    seconds: 7
    time_limit: 120
    options: {seconds: 1}
minimum: {seconds: 1, message_size: 14, server_port: 1, time_limit: 1}
costs: totals
metrics:
  latency:
    description: Half the mean round trip.
    unit: us
    better: lower
    primary: true
    pattern: 'Summary: Latency is (\S+) usec'
  latency_p99:
    description: Half the 99th percentile of the round trip.
    unit: us
    better: lower
    pattern: 'percentile 99\.000 = +(\S+)$'
  throughput:
    description: Messages sent without waiting for replies.
    unit: messages/s
    better: higher
    pattern: 'Summary: Message Rate is (\S+) \[msg/sec\]'
# sockperf ends with status 0 after each of these.
errors: ['ERROR', 'No messages were (?:received|sent)', 'No valid observations']
