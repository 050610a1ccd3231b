---
name: molecule
hosts: haswell
rounds: 1
runs: 2
configs:
  default: {}
  "off":
    cmdline: mitigations=off lab.note="it; $costs {{ much }}"
  no-effect:
    cmdline: retbleed=off
  # An emulated CPU has no IBRS, so the kernel chooses retpolines in its place.
  ibrs:
    cmdline: spectre_v2=ibrs
workloads:
  - syscall
  - postmark
