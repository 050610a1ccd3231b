---
- name: Run the line
  bootmatrix.lab.measure:
    script: run.sh
