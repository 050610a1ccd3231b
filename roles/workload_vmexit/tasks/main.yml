---
- name: Measure light and heavy VM exits
  bootmatrix.lab.measure:
    script: run.sh
