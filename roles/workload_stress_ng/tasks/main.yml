---
- name: Measure the chosen stressors of stress-ng
  bootmatrix.lab.measure:
    script: run.sh
