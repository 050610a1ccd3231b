"""The controller's mark that a host is being flashed, for when the host itself cannot be asked."""

from dataclasses import replace

from bootmatrix.axes.bios.note import Flash
from bootmatrix.host.flash_mark import mark_file
from bootmatrix.host.host import Host
from bootmatrix.util.record_files import write_record


def mark(host: str, flash: Flash) -> None:
    write_record(mark_file(host), flash)


def marked_flash(host: str) -> Flash | None:
    try:
        return Flash.model_validate_json(mark_file(host).read_bytes())
    except FileNotFoundError:
        return None


def unmark(host: str) -> None:
    mark_file(host).unlink(missing_ok=True)


def allowing_for_a_flash(host: Host) -> Host:
    """A host that may be flashed can be silent for that long, also on another controller's behalf."""
    settings = host.settings
    if not settings.bios.allow_flash:
        return host
    patience = max(settings.reboot_timeout, settings.bios.flash_timeout)
    return replace(host, settings=settings.model_copy(update={"reboot_timeout": patience}))
