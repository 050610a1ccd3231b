# Puts a VM's kernel and initramfs in $folder, and prints what the host has to share with it.
# Arguments: folder, release (of the kernel), init (our program), modules.
rm -rf "$folder"
mkdir -p "$folder/tree/modules" && cd "$folder/tree" || fail "cannot create $folder"
for kernel in "$root/boot/vmlinuz-$release" "$root/lib/modules/$release/vmlinuz"; do [ ! -r "$kernel" ] || break; done
cp "$kernel" ../kernel 2>/dev/null || fail "it starts the host's default kernel, and there is no /boot/vmlinuz-$release"
# shellcheck disable=SC2086
needed=$(modprobe -d "$root/" -S "$release" --show-depends --ignore-install -a $modules 2>&1) ||
    fail "the kernel $release lacks a driver that a VM needs ($(echo "$needed" | grep -v '^insmod\|^builtin' | head -n 1)). Make the distribution's generic kernel the default"
number=100
for module in $(echo "$needed" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
    case $module in *.xz) unpack='xz -dc' ;; *.zst) unpack='zstd -dc' ;; *.gz) unpack='gzip -dc' ;; *) unpack='cat' ;; esac
    number=$((number + 1))
    $unpack "$module" >"modules/$number" || fail "cannot unpack $module"
done
cp "$init" init && find . | cpio --quiet -o -H newc >../initramfs || fail "cannot make its initramfs"
cd .. && rm -rf tree
section cores
cat "$root"/sys/devices/system/cpu/cpu[0-9]*/topology/thread_siblings_list 2>/dev/null | sort -u | wc -l
section memory_kib
awk '$1 == "MemTotal:" { print $2 }' "$root/proc/meminfo"
section cpus
grep -c '^processor' "$root/proc/cpuinfo"
