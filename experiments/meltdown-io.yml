---
# yaml-language-server: $schema=experiment.schema.json
# What the Meltdown update costs a server whose throughput holds: CPU time and tail latency.
# See docs/guides/studies.md.
name: meltdown-io
hosts: coffee_lake,&windows
rounds: 3
runs: 1
variables:
  update_file: The .msu file of KB4056892, on the controller
  file_mib: The size of the web server's file in MiB, which the study made ten times the host's memory
  rate: {about: The web server's requests a second, default: 500}
  seconds: {about: "The length of its warm-up, and of its run", default: 900}
configs:
  before:
    windows:
      power_plan: balanced
      updates:
        absent: {KB4056892: $update_file}
  after:
    windows:
      power_plan: balanced
      updates:
        present: {KB4056892: $update_file}
workloads:
  - fio:
      name: web-server
      profile: web-server
      rate: $rate
      file_mib: $file_mib
      seconds: $seconds
      time_limit: 7200
  - fio: {name: web-server-full-speed, profile: web-server}
  - diskspd: {name: sequential-read, preset: seq1m-q8t1-read}
  - diskspd: {name: sequential-write, preset: seq1m-q8t1-write}
indices:
  sequential: [sequential-read, sequential-write]
  web: [web-server, web-server-full-speed]
