---
- name: Measure small-file transactions with PostMark
  bootmatrix.lab.measure:
    script: run.sh
