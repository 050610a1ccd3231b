---
# yaml-language-server: $schema=experiment.schema.json
# How much of page-table isolation's cost PCID and INVPCID save on Linux. See docs/guides/studies.md.
name: pcid
hosts: intel,&linux
axes:
  isolation:
    pti: {cmdline: pti=on}
    nopti: {cmdline: nopti}
  tags:
    pcid: {}
    noinvpcid: {cmdline: noinvpcid}
    nopcid: {cmdline: nopcid}
workloads:
  - syscall
  - postmark
  - fio: {name: ram-4k-q1t1, profile: 4k-q1t1, storage: ram}
  - fio: {name: disk-4k-q32t1, profile: 4k-q32t1}
  - compile
  - compress
  - stockfish
indices:
  applications: [compile, compress, stockfish]
  storage: [postmark, ram-4k-q1t1, disk-4k-q32t1]
