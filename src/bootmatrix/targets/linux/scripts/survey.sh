# What preflight needs to know. It changes nothing.
section os_release
grep -s '^PRETTY_NAME=' "$root/etc/os-release"
section systemd
[ ! -d "$root/run/systemd/system" ] || echo yes
section watchdog
if grep -sh . "$root"/sys/class/watchdog/watchdog0/identity; then
    section systemd_version
    systemctl --version 2>/dev/null
fi
section crypttab
cat "$root/etc/crypttab" 2>/dev/null
section encrypted
lsblk -rno TYPE,NAME 2>/dev/null | sed -n 's/^crypt //p'
