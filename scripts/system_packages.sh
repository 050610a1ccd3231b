#!/bin/sh
# Installs the missing Debian or Ubuntu packages. An argument is a group below, or a package's name.
set -eu

is_ubuntu() { grep -qs '^ID=ubuntu' /etc/os-release; }

packages_of() {
    case $1 in
    python) if grep -qs '^VERSION_ID="22.04"' /etc/os-release; then echo python3.11; else echo python3; fi ;;
    fleet)
        echo qemu-system-x86 qemu-utils seabios ovmf openssh-client mmdebstrap debian-archive-keyring uidmap \
            fakeroot fdisk e2fsprogs mtools gcc libc6-dev
        ;;
    tests)
        echo git openssl postmark sockperf socat iperf3 iproute2 stress-ng libopenipmi0 libpopt0 fonts-liberation \
            cpio gpgv rpm createrepo-c msitools wixl zsh fish ccache flex bison bc procps
        # Ubuntu 22.04 has no uutils, and there the test of its timeout is skipped.
        grep -qs '^VERSION_ID="22.04"' /etc/os-release || echo rust-coreutils
        command -v systemd-analyze >/dev/null || echo systemd
        command -v docker-compose >/dev/null || echo docker-compose
        # Ubuntu has Chromium only as a snap. There the tests use Playwright's.
        is_ubuntu || echo chromium
        command -v javac >/dev/null || echo default-jdk-headless
        command -v npm >/dev/null || echo nodejs npm
        ;;
    wine) echo wine wine64 gcc-mingw-w64-x86-64-win32 gcab make openssh-client debian-archive-keyring ;;
    kernel) echo linux-source libelf-dev libssl-dev xz-utils ;;
    go) command -v go >/dev/null || echo golang-go ;;
    *) echo "$1" ;;
    esac
}

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Install the equivalents of these yourself:"
    for group in "$@"; do packages_of "$group"; done
    exit 0
fi

missing=
for package in $(for group in "$@"; do packages_of "$group"; done); do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "About to install these system packages:$missing"
as_root=
if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "That needs root, and there is no sudo. As root, run: apt-get install$missing" >&2
        exit 1
    fi
    as_root='sudo --preserve-env=http_proxy,https_proxy,no_proxy'
fi
# One unreachable source fails the update although the others are fine. The install tells if it mattered.
$as_root apt-get update -qq || true
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
    -o Acquire::Retries=5 -o DPkg::Lock::Timeout=300 $missing >/dev/null
