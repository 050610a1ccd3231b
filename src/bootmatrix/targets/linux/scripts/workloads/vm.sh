# shellcheck shell=sh disable=SC2154
# For near.sh: a VM of the files that vm_stage.sh put in $folder. The host's root is its read-only lower layer.
# Its disk has no name and its network is inside QEMU, so neither can outlast that process.

# A whole core for each CPU if there are enough. The host does much of its own work on CPU 0, so that comes late.
choose_cpus() {
    for file in /sys/devices/system/cpu/cpu[0-9]*/topology/thread_siblings_list; do
        # dash reads a byte at a time, and this file then seems empty.
        { siblings=$(cat "$file") && read -r package <"${file%/*}/physical_package_id"; } 2>/dev/null || continue
        cpu=${file%/topology/*} && cpu=${cpu##*/cpu}
        echo "$((cpu != ${siblings%%[,-]*} ? 2 : cpu == 0)) $package $cpu"
    done | sort -k1,1n -k2,2n -k3,3n | awk -v count="$vm_cpus" 'NR <= count { print $3 }'
}

prepare_far() {
    said=$(eval "$bootmatrix_functions" && bootmatrix_require_kvm 2>&1) || refuse "$said"
    # shellcheck disable=SC2046
    set -- $(choose_cpus)
    [ $# -eq "$vm_cpus" ] || refuse "the host has $# CPUs online in this boot, and the VM needs $vm_cpus. Lower vm.cpus"
    pinned=$(echo "$*" | tr ' ' ,)
    (umask 077 && printf %s "$far_script" | base64 -d >"$folder/job.sh") || exit
    # shellcheck disable=SC2004
    mib=$((($(stat -f -c '%a * %S' .)) * 9 / 10485760))
    exec 6<>../disk && rm ../disk
    said=$({ truncate -s "$((mib < most_disk_mib ? mib : most_disk_mib))M" /proc/self/fd/6 &&
        PATH=$PATH:/usr/sbin:/sbin mkfs.ext4 -q -F -m 0 -E lazy_journal_init=1 /proc/self/fd/6; } 2>&1) ||
        refuse "cannot make the VM's disk in $work_directory: $said"
}

# QEMU starts on the VM's CPUs, so that it takes its memory from their node. With one accelerator named, it has no other.
run_far() {
    cd ..
    exec timeout -k 20 "$far_seconds" taskset -c "$pinned" qemu-system-x86_64 -accel kvm -machine q35 \
        -name bootmatrix,debug-threads=on -pidfile vm-pid -nodefaults -no-user-config -display none -no-reboot \
        -cpu "$vm_cpu" -smp "$vm_cpus" -m "$vm_mib" -mem-prealloc \
        -kernel "$folder/kernel" -initrd "$folder/initramfs" -append "$vm_cmdline" -serial file:console \
        -fsdev local,id=root,path=/,security_model=none,readonly=on,multidevs=remap \
        -device virtio-9p-pci,fsdev=root,mount_tag=host \
        -drive file=/proc/self/fd/6,format=raw,if=virtio,cache=none \
        -netdev user,id=net -device virtio-net-pci,netdev=net,romfile= -device virtio-rng-pci \
        -device virtio-serial-pci -chardev stdio,id=orders,signal=off -device virtserialport,chardev=orders
}

far_is_up() {
    exec 6<&-
    read -r qemu <../vm-pid
    read -r online </sys/devices/system/cpu/online
    taskset -a -c -p "$online" "$qemu" >/dev/null
    number=0
    for cpu in $(echo "$pinned" | tr , ' '); do
        thread=$(grep -lx "CPU $number/KVM" /proc/"$qemu"/task/*/comm) && thread=${thread%/comm} &&
            taskset -c -p "$cpu" "${thread##*/}" >/dev/null ||
            refuse "the VM's CPU $number is no thread of KVM that can be pinned to CPU $cpu"
        number=$((number + 1))
    done
    echo "$mark pinned $pinned"
}

far_log() {
    grep -a -m 1 'Kernel panic' "$scratch/console" || cat "$scratch/console"
}
