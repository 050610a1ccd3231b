# The kernel makes a CPU's topology folder anew, with another inode, each time that the CPU comes online.
section hotplug
stat -c %i "$root"/sys/devices/system/cpu/cpu[0-9]*/topology 2>/dev/null || :
