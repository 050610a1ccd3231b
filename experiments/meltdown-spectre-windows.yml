---
# yaml-language-server: $schema=experiment.schema.json
# The updates of January 2018 on CPUs with and without INVPCID. Run it once on each Windows build, and compare
# the two sweeps as one. See docs/guides/studies.md.
name: meltdown-spectre-windows
hosts: sandy_bridge,kaby_lake,&windows
variables:
  update: {about: "The first update against Meltdown: KB4056892 on 1709, KB4056890 on 1607", default: KB4056892}
  update_file: That update's .msu file, on the controller
  spectre_bios: The version of a BIOS whose microcode has the Spectre v2 controls
  game: A game's program on the host, which runs a benchmark scene by itself
  game_arguments: {about: Its arguments, default: ""}
  photo_command: A command that processes a batch of photos on the host, and ends when they are done
configs:
  unpatched:
    windows:
      updates:
        absent: {$update: $update_file}
  meltdown:
    windows: &meltdown
      spectre_v2: "off"
      antivirus_key: "on"
      updates: &patched
        present: {$update: $update_file}
  meltdown-and-spectre:
    only: kaby_lake
    bios: {version: $spectre_bios}
    windows: {spectre_v2: "on", antivirus_key: "on", updates: *patched}
  # What KB4078130 leaves: the new microcode, with Spectre v2 turned off again.
  spectre-off-again:
    only: kaby_lake
    bios: {version: $spectre_bios}
    windows: *meltdown
workloads:
  - compress
  - compile
  - stockfish
  - command: {name: photos, run: $photo_command}
  - presentmon: {name: game, program: $game, arguments: $game_arguments}
  - diskspd: {name: disk-4k-q8t8-read, preset: 4k-q8t8-read}
  - diskspd: {name: disk-4k-q8t8-write, preset: 4k-q8t8-write}
  - diskspd: {name: disk-4k-q32t1-read, preset: 4k-q32t1-read}
  - diskspd: {name: disk-4k-q32t1-write, preset: 4k-q32t1-write}
  - diskspd: {name: disk-4k-q1t1-read, preset: 4k-q1t1-read}
  - diskspd: {name: disk-4k-q1t1-write, preset: 4k-q1t1-write}
indices:
  applications: [compress, compile, stockfish, photos]
  games: [game]
  storage:
    - disk-4k-q8t8-read
    - disk-4k-q8t8-write
    - disk-4k-q32t1-read
    - disk-4k-q32t1-write
    - disk-4k-q1t1-read
    - disk-4k-q1t1-write
