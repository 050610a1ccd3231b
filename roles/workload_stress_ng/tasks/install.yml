---
- name: Install stress-ng
  bootmatrix.lab.packages:
    names: [stress-ng]
