---
# What all mitigations together cost on each Linux host of the lab.
# After a change, `bootmatrix check first` finds mistakes and `bootmatrix plan first` shows the boots.

# Boots of each config. More of them narrow the error bars.
rounds: 5
configs:
  # The first is the baseline.
  default: {}
  # This leaves the host open to attack while it is measured. Keep untrusted code and networks away.
  "off":
    cmdline: mitigations=off
# `bootmatrix workloads` lists the others.
workloads:
  - syscall
  - postmark
