---
- name: Install sockperf
  bootmatrix.lab.packages:
    names: [sockperf]
