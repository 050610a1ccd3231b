"""Checks a BIOS image, begins its flash, and follows that to its end. Nothing here ever stops a flash."""

import subprocess
import tempfile
import time
from pathlib import Path

from bootmatrix.axes.bios.model import BiosError, Flash, FlashError, FlashFailedError, is_version
from bootmatrix.axes.bios.redfish import Bmc, NoAnswerError
from bootmatrix.axes.bios.updates import FORGOTTEN, Image, Task, Updater, look_at_update, perform_resets
from bootmatrix.host.commands import as_arguments, environment_of, without_secrets
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import mark_file
from bootmatrix.host.settings import HostSettings
from bootmatrix.util import web
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.controller import controller_boot_id
from bootmatrix.util.errors import InputError
from bootmatrix.util.processes import ProcessId
from bootmatrix.util.record_files import write_record
from bootmatrix.util.waiting import waiting


def checked_image(settings: HostSettings, version: str) -> Image:
    if not settings.bios.allow_flash:
        raise BiosError(
            f"BIOS {version} needs a flash, to which the inventory does not consent. "
            "Set allow_flash: true in this host's bootmatrix_bios"
        )
    images = settings.bios.images
    fitting = (
        each for each in images if is_version(each.version, version) or is_version(version, each.version)
    )
    if (listed := next(fitting, None)) is None:
        raise BiosError(
            f"there is no image of BIOS {version}. Add it, with its sha256, to the images of bootmatrix_bios"
        )
    try:
        file = _download(listed.url, listed.sha256) if listed.url else Path(listed.file or "").expanduser()
        checksum = sha256_of(file)
    except (InputError, OSError, web.RepositoryError) as error:
        raise BiosError(f"the image of BIOS {version} cannot be read: {str(error).rstrip('.')}") from error
    if checksum != listed.sha256:
        raise BiosError(
            f"the image of BIOS {version}, {listed.file or 'at its url'}, has the sha256 {checksum} and not "
            f"{listed.sha256}. Fetch it again from the board's maker"
        )
    return Image(file.absolute(), listed.url)


def _download(url: str, checksum: str) -> Path:
    """Downloads every time, since what counts is what a BMC would get there now."""
    folder = cache_folder() / "bios" / checksum
    folder.mkdir(parents=True, exist_ok=True)
    # Flashing tools tend to go by the file's name.
    name = Path(url.partition("?")[0]).name
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        web.save(url, draft := Path(scratch, "image"))
        return draft.replace(folder / (name if sha256_of(draft) == checksum else "wrong"))


def mark(host: str, flash: Flash) -> None:
    """The controller keeps its own mark of a flash, for when the host cannot be asked."""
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
    return host.with_reboot_timeout(patience)


_LONGEST_PAUSE = 15
_FAILED = ("Exception", "Killed", "Cancelled")
# Some BMCs hold an update back until the next boot, and say no more than that it waits.
_WAITING = ("Pending", "Scheduled")
_GRACE_SECONDS = 120


def updater_for(settings: HostSettings, image: Image) -> Updater | None:
    """Returns None for a host with no BMC, and refuses a BMC that cannot take the image."""
    if settings.bios_bmc is None:
        return None
    updater = Updater(Bmc(settings.bios_bmc, settings))
    updater.require_way(image)
    return updater


def begin_flash(host: Host, flash: Flash, image: Image, updater: Updater | None) -> None:
    """Fills in what is needed to follow it."""
    if updater is None:
        _start_command(host, flash, image)
        return
    try:
        task = updater.begin(image)
    except NoAnswerError:
        # The BMC may have the image and be at work.
        return
    except BiosError as error:
        raise _failed(flash, str(error)) from error
    _take_in(flash, task)


@waiting("for the flash of its BIOS")
def follow_flash(host: Host, flash: Flash) -> None:
    """Returns when it is over, or when it waits for the host to reboot."""
    if flash.task and host.settings.bios_bmc:
        _follow_task(host, flash, Bmc(host.settings.bios_bmc, host.settings))
    elif flash.process and flash.folder and flash.folder.exists():
        _follow_command(host, flash, flash.process, flash.folder)
    else:
        left = max(0.0, host.settings.bios.flash_timeout - _seconds_taken(flash))
        host.say(f"a flash of BIOS {flash.version} cannot be followed, so it is given {left:.0f} s to end")
        time.sleep(left)
        flash.is_over = True


def _start_command(host: Host, flash: Flash, image: Image) -> None:
    """The command gets its own session and no pipe to us, so that it outlives an interrupted sweep."""
    flash.folder = Path(tempfile.mkdtemp(dir=mark_file(host.name).parent))
    variables = {
        "BOOTMATRIX_HOST": host.name,
        "BOOTMATRIX_IMAGE": str(image.file),
        "BOOTMATRIX_VERSION": flash.version,
    }
    command = as_arguments(host.settings.bios_commands.flash or "")
    with (flash.folder / "output").open("wb") as output:
        process = subprocess.Popen(
            ["/bin/sh", "-c", 'env "$@"; echo $? >"$0"', flash.folder / "status", *command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment_of(host.settings) | variables,
            start_new_session=True,
        )
    flash.process = ProcessId.of(process.pid)


def _follow_command(host: Host, flash: Flash, process: ProcessId, folder: Path) -> None:
    while process.is_alive():
        _pause(host, flash, f"its command is still running, as process {process.pid}")
    status = (folder / "status").read_text(encoding="ascii").strip() if (folder / "status").exists() else ""
    if status != "0":
        output = without_secrets((folder / "output").read_text("utf-8", "replace"), host.settings)
        ending = f"exit status {status}" if status else "its command was killed"
        raise _failed(flash, ": ".join([ending, *output.strip().splitlines()[-1:]]))
    flash.is_over = True


def _follow_task(host: Host, flash: Flash, bmc: Bmc) -> None:
    state, since = "", time.monotonic()
    done_resets: set[str] = set()
    while True:
        try:
            task = look_at_update(bmc, flash.task)
        except BiosError as error:
            # A busy BMC drops requests, and one that has restarted has forgotten its tasks.
            is_gone = any(f"HTTP Error {code}" in str(error) for code in (404, 410))
            task = Task(FORGOTTEN if is_gone else "Silent", "", str(error))
        if task.state != state:
            state, since = task.state, time.monotonic()
        has_lasted = time.monotonic() - since > _GRACE_SECONDS
        _take_in(flash, task)
        # A task keeps its messages, so a reset that it asks for is done only once.
        if asked := {reset for reset in task.resets if "/Systems/" not in reset} - done_resets:
            done_resets |= asked
            perform_resets(bmc, flash.task)
        flash.is_over |= state == FORGOTTEN and has_lasted
        needs_reboot = any("/Systems/" in each for each in task.resets) or (state in _WAITING and has_lasted)
        if flash.is_over or needs_reboot:
            return
        _pause(host, flash, str(task), is_settling=state in (*_WAITING, FORGOTTEN))


def _take_in(flash: Flash, task: Task) -> None:
    if task.state in _FAILED:
        raise _failed(flash, str(task))
    flash.task = task.address or flash.task
    flash.is_over = task.state == "Completed"


def _pause(host: Host, flash: Flash, last_seen: str, *, is_settling: bool = False) -> None:
    taken, limit = _seconds_taken(flash), host.settings.bios.flash_timeout
    if taken > limit and not is_settling:
        raise FlashError(
            f"the flash of BIOS {flash.version} has not ended in {limit} s ({last_seen}). "
            "The host is neither rebooted nor reset until it has"
        )
    time.sleep(min(_LONGEST_PAUSE, 0.2 + taken / 10))


def _seconds_taken(flash: Flash) -> float:
    """A controller that did not begin the flash has only the date to go by, and asks that once."""
    now = time.monotonic()
    return now - flash.monotonic.setdefault(controller_boot_id(), now - max(0.0, time.time() - flash.started))


def _failed(flash: Flash, cause: str) -> FlashFailedError:
    return FlashFailedError(
        f"the flash of BIOS {flash.version} failed: {cause.rstrip('.')}. "
        "The host was not rebooted after it; check its firmware before it is"
    )
