# The whole config of the host's own kernel. Argument: release.
section config
read -r running <"$root/proc/sys/kernel/osrelease"
cat "$root/boot/config-$release" 2>/dev/null || cat "$root/usr/lib/modules/$release/config" 2>/dev/null ||
    { [ "$running" = "$release" ] && gzip -dc "$root/proc/config.gz" 2>/dev/null; } ||
    fail "the host has no config of $release. Name a .config file with \`config\` in the kernel."
