---
- name: Measure TCP throughput with iperf3
  bootmatrix.lab.measure:
    script: run.sh
