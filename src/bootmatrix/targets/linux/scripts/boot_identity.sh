# Which boot the host is in.
read -r boot_id <"$root/proc/sys/kernel/random/boot_id"
IFS= read -r running <"$root/proc/cmdline"
section boot_id
printf '%s\n' "$boot_id"
section cmdline
printf '%s\n' "$running"
