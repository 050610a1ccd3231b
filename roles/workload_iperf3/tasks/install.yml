---
- name: Install iperf3
  bootmatrix.lab.packages:
    names: [iperf3]
    zypper: [iperf]
