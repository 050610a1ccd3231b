---
- name: Install the program that times the exits
  bootmatrix.lab.program:
    source: vm_exits.c
