---
- name: Install nginx
  bootmatrix.lab.packages:
    names: [nginx]
  when: sweep_side | default("host") == "host"

- name: Install the program that sends the requests
  bootmatrix.lab.program:
    source: http_load.c
