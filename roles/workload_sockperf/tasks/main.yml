---
- name: Measure latency and throughput with sockperf
  bootmatrix.lab.measure:
    script: run.sh
