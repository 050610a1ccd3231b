# What decides which microcode the host can be given.
section floors
cat "$state/microcode-floors" 2>/dev/null
section platform
cat "$root/sys/devices/system/cpu/cpu0/microcode/processor_flags" 2>/dev/null
true
