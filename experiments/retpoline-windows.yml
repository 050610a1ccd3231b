---
# yaml-language-server: $schema=experiment.schema.json
# Spectre v2 on Windows 10 1809 under two BIOS versions, and what retpoline gives back.
# See docs/guides/studies.md.
name: retpoline-windows
hosts: haswell,&windows
variables:
  ram_disk: A folder on a RAM disk of 2 GiB or more that the host makes at every start, such as R:\
  old_bios: {about: A BIOS whose microcode lacks the Spectre v2 controls, default: "1.40"}
  new_bios: {about: A BIOS whose microcode has them, default: "1.80"}
  build: {about: A build that has retpoline and leaves it off, default: "17763.379"}
configs:
  old-bios-off:
    bios: {version: $old_bios}
    windows: {spectre_v2: "off", build: $build}
  old-bios-on:
    bios: {version: $old_bios}
    windows: {spectre_v2: "on", build: $build}
    expect: {spectre_v2: no microcode}
  new-bios-off:
    bios: {version: $new_bios}
    windows: {spectre_v2: "off", build: $build}
  new-bios-on:
    bios: {version: $new_bios}
    windows: {spectre_v2: "on", retpoline: "off", build: $build}
  new-bios-retpoline:
    bios: {version: $new_bios}
    windows: {retpoline: "on", build: $build}
workloads:
  - diskspd: {name: disk-seq-q32t1-read, preset: seq-q32t1-read}
  - diskspd: {name: disk-seq-q32t1-write, preset: seq-q32t1-write}
  - diskspd: {name: disk-4k-q8t8-read, preset: 4k-q8t8-read}
  - diskspd: {name: disk-4k-q8t8-write, preset: 4k-q8t8-write}
  - diskspd: {name: disk-4k-q32t1-read, preset: 4k-q32t1-read}
  - diskspd: {name: disk-4k-q32t1-write, preset: 4k-q32t1-write}
  - diskspd: {name: disk-4k-q1t1-read, preset: 4k-q1t1-read}
  - diskspd: {name: disk-4k-q1t1-write, preset: 4k-q1t1-write}
  - diskspd: {name: ram-seq-q32t1-read, preset: seq-q32t1-read, folder: $ram_disk}
  - diskspd: {name: ram-seq-q32t1-write, preset: seq-q32t1-write, folder: $ram_disk}
  - diskspd: {name: ram-4k-q8t8-read, preset: 4k-q8t8-read, folder: $ram_disk}
  - diskspd: {name: ram-4k-q8t8-write, preset: 4k-q8t8-write, folder: $ram_disk}
  - diskspd: {name: ram-4k-q32t1-read, preset: 4k-q32t1-read, folder: $ram_disk}
  - diskspd: {name: ram-4k-q32t1-write, preset: 4k-q32t1-write, folder: $ram_disk}
  - diskspd: {name: ram-4k-q1t1-read, preset: 4k-q1t1-read, folder: $ram_disk}
  - diskspd: {name: ram-4k-q1t1-write, preset: 4k-q1t1-write, folder: $ram_disk}
  - memory
  - cpu
indices:
  disk:
    - disk-seq-q32t1-read
    - disk-seq-q32t1-write
    - disk-4k-q8t8-read
    - disk-4k-q8t8-write
    - disk-4k-q32t1-read
    - disk-4k-q32t1-write
    - disk-4k-q1t1-read
    - disk-4k-q1t1-write
  ram-disk:
    - ram-seq-q32t1-read
    - ram-seq-q32t1-write
    - ram-4k-q8t8-read
    - ram-4k-q8t8-write
    - ram-4k-q32t1-read
    - ram-4k-q32t1-write
    - ram-4k-q1t1-read
    - ram-4k-q1t1-write
  arithmetic: [memory, cpu]
