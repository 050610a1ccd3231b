# Builds one kernel. Arguments: key, tree, options (lines of a .config), command (the lab's own, or nothing).
job=$top/jobs/$key
# All builds share one scratch tree, since its path is part of a kernel and of what ccache looks up.
exec 9>"$top/lock"
flock -n 9 || { echo "waiting for another build" && flock 9; }
set -e
mkdir -p "$top/tree"
cd "$top/tree"
rm -f "$top/git/index.lock"
sources --work-tree=. read-tree -u --reset "$tree"
sources --work-tree=. clean -qffdx
rm -rf "$job/output"
mkdir "$job/output"

export KBUILD_BUILD_TIMESTAMP='Thu Jan  1 00:00:00 UTC 1970' KBUILD_BUILD_VERSION=1
export KBUILD_BUILD_USER=bootmatrix KBUILD_BUILD_HOST=bootmatrix
# A release of its own gives the kernel its own folder of modules on a host.
LOCALVERSION=-bm$(printf %.8s "$key")
export LOCALVERSION BOOTMATRIX_OUTPUT="$job/output" CCACHE_DIR="${CCACHE_DIR:-$top/ccache}"
# A repository above the cache must not name the kernel, or be built into it.
export GIT_CEILING_DIRECTORIES="$top"
unset KBUILD_OUTPUT KCONFIG_CONFIG MAKEFLAGS MAKELEVEL
build() { make -j"$(nproc)" CC='ccache gcc' HOSTCC='ccache gcc' "$@"; }

cp "$job/config" .config
if [ -z "$command" ] || [ -n "$options" ]; then
    build olddefconfig
fi
printf '%s\n' "$options" | grep . | while IFS= read -r wanted; do
    name=${wanted%%=*}
    found=$(grep "^$name=" .config || echo "$name=n")
    if ! grep -qw "$name" .config && ! grep -rqE --include='Kconfig*' "config\s+${name#CONFIG_}\s*$" .; then
        echo "bootmatrix: this kernel has no option $name. Check its spelling."
    elif [ "$found" != "$wanted" ]; then
        echo "bootmatrix: $wanted was asked for, and Kconfig made it $found. Set what it depends on or what selects it."
    fi
done >"$job/refused"
if [ -s "$job/refused" ]; then
    cat "$job/refused"
    exit 1
fi

# Neither lock may pass to a server that the build leaves running.
if [ -n "$command" ]; then
    sh -ec "$command" 8>&- 9>&-
    exit
fi
# A new key for signing modules would make each build differ.
[ ! -e "$top/signing_key.pem" ] || { mkdir -p certs && cp "$top/signing_key.pem" certs/; }
build
[ ! -e certs/signing_key.pem ] || (umask 077 && cp certs/signing_key.pem "$top/")
release=$(cat include/config/kernel.release)
mkdir "$job/output/boot"
cp arch/x86/boot/bzImage "$job/output/boot/vmlinuz-$release"
cp .config "$job/output/boot/config-$release"
if grep -qx CONFIG_MODULES=y .config; then
    build INSTALL_MOD_PATH="$job/output" INSTALL_MOD_STRIP=1 DEPMOD=true modules_install
    rm -f "$job/output/lib/modules/$release/build" "$job/output/lib/modules/$release/source"
fi
