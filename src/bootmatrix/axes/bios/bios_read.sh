# The BIOS as it is, and the note of how it was.
for part in version date release; do
    section "bios_$part"
    cat "$root/sys/class/dmi/id/bios_$part" 2>/dev/null
done
section bios_note
[ ! -e "$state/bios.json" ] || cat "$state/bios.json"
