---
# yaml-language-server: $schema=experiment.schema.json
# What all mitigations together cost, and what page-table isolation costs alone, on two guests.
name: demo
hosts: skylake,zen
rounds: 3
runs: 2
configs:
  default: {}
  "off":
    cmdline: mitigations=off
  nopti:
    cmdline: pti=off
    only: intel
workloads:
  - syscall
  - postmark
  - stress_ng
