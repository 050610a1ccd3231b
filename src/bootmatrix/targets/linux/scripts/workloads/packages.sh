# shellcheck shell=sh disable=SC2154,SC2086,SC2016
# Does the one step that $step names. packages.py sets the variables, and has checked the words in $names.
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
PATH=$PATH:/usr/sbin:/sbin
policy=/usr/sbin/policy-rc.d

has() { command -v "$1" >/dev/null; }

survey() {
    if has apt-get && has dpkg-query; then
        echo "manager apt"
        dpkg-query -W -f '${db:Status-Status} ${Package} ${Version}\n' $names 2>/dev/null
    elif has dnf || has zypper; then
        if has dnf; then echo "manager dnf"; else echo "manager zypper"; fi
        rpm -q --queryformat 'installed %{NAME} %{VERSION}-%{RELEASE}\n' $names
    else
        echo "the host has none of apt, dnf and zypper"
    fi
}

# What the controller needs to choose and verify packages as this host would.
describe() {
    # shellcheck disable=SC1091
    . /etc/os-release
    if [ -n "${UBUNTU_CODENAME:-}" ]; then ID=ubuntu VERSION_CODENAME=$UBUNTU_CODENAME; fi
    echo "system $ID ${VERSION_CODENAME:-} $(dpkg --print-architecture)"
    echo "keyring $(base64 -w 0 "/usr/share/keyrings/$ID-archive-keyring.gpg")"
    echo "status $(gzip -1 </var/lib/dpkg/status | base64 -w 0)"
    mkdir -p "${archive%/*}"
}

apt_install() {
    apt-get install -qq -y --no-install-recommends --no-remove -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 \
        -o APT::Cmd::Pattern-Only=true -o Dpkg::Options::=--force-confold "$@"
}

download_with_apt() {
    # Behind a firewall that drops packets, apt's own limits would wait for many minutes.
    set -- -o Acquire::Retries=0 -o Acquire::http::Timeout=20 -o Acquire::https::Timeout=20
    # One dead repository fails the update, while another may have the package.
    apt-get update -qq "$@"
    apt_install --download-only "$@" $names
}

boot_links() {
    for link in /etc/systemd/system/*.wants/* /etc/rc[2-5].d/S*; do
        [ ! -L "$link" ] || printf '%s\n' "$link"
    done
}

# A service that a package enables would run beside every workload from the next boot on.
disable_new_services() {
    boot_links | while read -r link; do
        case $links_before in *"|$link|"*) continue ;; esac
        case $link in
        /etc/rc*) SYSTEMD_OFFLINE=1 update-rc.d "${link##*/S[0-9][0-9]}" disable ;;
        *) rm -f "$link" ;;
        esac
    done
}

policy_is_ours() { grep -qs 'written by bootmatrix' "$policy"; }

# Debian's packages start their services unless this file says no. The owner's file is put back.
forbid_starts() {
    if ! policy_is_ours && { [ -e "$policy" ] || [ -L "$policy" ]; }; then
        mv "$policy" "$policy.before-bootmatrix" || return
    fi
    printf '#!/bin/sh\n# written by bootmatrix for the length of one install\nexit 101\n' >"$policy" &&
        chmod 755 "$policy"
}

allow_starts() {
    if policy_is_ours; then rm -f "$policy"; fi
    if [ -e "$policy.before-bootmatrix" ] || [ -L "$policy.before-bootmatrix" ]; then
        mv "$policy.before-bootmatrix" "$policy"
    fi
}

without_services() (
    links_before="|$(boot_links | tr '\n' '|')"
    trap 'disable_new_services; allow_starts' EXIT
    trap 'exit 1' HUP INT TERM PIPE
    if has apt-get; then forbid_starts || exit; fi
    "$@"
)

install_with_apt() { without_services apt_install $names; }
install_with_dnf() { without_services dnf install -y -q --setopt=install_weak_deps=False $names; }
install_with_zypper() { without_services zypper --non-interactive --quiet install --no-recommends $names; }

install_archive() {
    folder=${archive%.tar}
    trap 'rm -rf "$archive" "$folder"' EXIT
    rm -rf "$folder" && mkdir "$folder" && tar -x --no-same-owner -f "$archive" -C "$folder" || return
    # With no sources, apt cannot prefer a mirror's copy of the same version.
    without_services apt_install -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= "$folder"/*.deb
}

"$step"
