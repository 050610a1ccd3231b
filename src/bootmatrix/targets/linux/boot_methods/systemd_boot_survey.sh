# What systemd_boot.py needs to know. It changes nothing.
section bootctl
command -v bootctl
