---
# yaml-language-server: $schema=experiment.schema.json
# Call depth tracking against IBRS on Skylake. It needs Linux 6.2 or later. See docs/guides/studies.md.
name: retbleed-skylake
hosts: skylake,&linux
configs:
  default: {}
  stuff:
    cmdline: retbleed=stuff
    expect: {retbleed: Stuffing}
  retbleed-off:
    cmdline: retbleed=off
  "off":
    cmdline: mitigations=off
workloads:
  - postmark
  - syscall
  - sockperf
  - stress_ng
  - java
  - server
  - server: {name: server-fixed-rate, rate: 1000}
  - sqlite
  - rocksdb
indices:
  kernel: [postmark, syscall, sockperf, stress_ng]
  servers: [server, server-fixed-rate, sqlite, rocksdb]
