# The BIOS as it is, and the note of how it was.
section bios_version
cat "$root/sys/class/dmi/id/bios_version" 2>/dev/null
section bios_note
[ ! -e "$state/bios.json" ] || cat "$state/bios.json"
