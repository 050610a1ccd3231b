---
# yaml-language-server: $schema=experiment.schema.json
# What all mitigations together cost on every host, night by night. A change to a workload's options
# starts its history afresh.
name: nightly
rounds: 3
runs: 3
configs:
  default: {}
  "off":
    cmdline: mitigations=off
workloads:
  - syscall
  - postmark
  - sockperf
  - stress_ng
