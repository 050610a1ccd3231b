# What systemd_boot.py needs to know. It changes nothing.
section loader_conf
grep -sh . "$root"/boot/loader/loader.conf "$root"/boot/efi/loader/loader.conf "$root"/efi/loader/loader.conf
section bootctl
command -v bootctl
