---
# yaml-language-server: $schema=experiment.schema.json
# What the Retbleed mitigation costs on Zen 1, and what turning SMT off does. See docs/guides/studies.md.
name: retbleed-zen
hosts: zen,&linux
configs:
  default: {}
  retbleed-off:
    cmdline: retbleed=off
  "off":
    cmdline: mitigations=off
  nosmt:
    cmdline: mitigations=auto,nosmt
  # Since Linux 6.5, SRSO's mitigation keeps a return thunk in place. This pair leaves it out of both sides.
  srso-off:
    cmdline: spec_rstack_overflow=off
  srso-and-retbleed-off:
    cmdline: spec_rstack_overflow=off retbleed=off
workloads:
  - postmark
  - syscall
  - sockperf
  - sqlite
  - rocksdb
  - cryptsetup
  - compile
  - java
  - gimp
  - ocrmypdf
  - rawtherapee
  - browser
indices:
  kernel: [postmark, syscall, sockperf]
  databases: [sqlite, rocksdb]
  applications: [compile, java, gimp, ocrmypdf, rawtherapee, browser]
