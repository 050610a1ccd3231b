# With live_state.sh, the state that proves a boot. Arguments: log_pattern, config_pattern.
read -r release <"$root/proc/sys/kernel/osrelease"
for config in "$root/boot/config-$release" "$root/usr/lib/modules/$release/config"; do
    if [ -r "$config" ]; then
        section kernel_config
        grep -E -e "$config_pattern" "$config"
        break
    fi
done
section kernel_notes
od -An -v -tx1 "$root/sys/kernel/notes" 2>/dev/null
section kernel_log
dmesg 2>/dev/null | grep -E -e "$log_pattern"
section end
