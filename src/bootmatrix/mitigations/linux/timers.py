"""The kernel arguments that keep a distribution's maintenance timers from firing during a test boot."""

# Those that disturb most come first, because the last are left out when the command line is full.
_TIMERS = (
    "dnf-makecache",
    "apt-daily",
    "apt-daily-upgrade",
    "fstrim",
    "man-db",
    "systemd-tmpfiles-clean",
    "plocate-updatedb",
    "mlocate-updatedb",
    "dnf-automatic",
    "logrotate",
    "e2scrub_all",
    "fwupd-refresh",
    "anacron",
    "dpkg-db-backup",
    "update-notifier-download",
    "motd-news",
)
TIMER_MASKS = tuple(f"systemd.mask={name}.timer" for name in _TIMERS)
"""systemd masks each unit for that boot only, and does not mind one that the host lacks."""
