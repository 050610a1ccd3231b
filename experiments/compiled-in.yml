---
# yaml-language-server: $schema=experiment.schema.json
name: compiled-in
description: >-
  What the mitigations that are compiled into a kernel still cost under mitigations=off. That parameter leaves
  padding, return slots and the lack of jump tables in the code, so only another build can show it. Needs Linux 6.9 or later.
variables:
  linux: {about: The path or URL of a Linux repository}
  ref: {about: The tag or commit to build, default: HEAD}
configs:
  compiled-in:
    cmdline: mitigations=off
    kernel:
      git: $linux
      ref: $ref
      options: {CPU_MITIGATIONS: "y", MITIGATION_RETPOLINE: "y", MITIGATION_RETHUNK: "y"}
  no-return-thunks:
    cmdline: mitigations=off
    kernel:
      git: $linux
      ref: $ref
      options: {CPU_MITIGATIONS: "y", MITIGATION_RETPOLINE: "y", MITIGATION_RETHUNK: "n"}
  compiled-out:
    cmdline: mitigations=off
    kernel:
      git: $linux
      ref: $ref
      options: {CPU_MITIGATIONS: "n"}
workloads:
  - syscall
  - postmark
  - sockperf
