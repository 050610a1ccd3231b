"""The image of a BIOS version, once it is known that it may be flashed and that its checksum holds."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.axes.bios.errors import BiosError
from bootmatrix.axes.bios.values import is_version
from bootmatrix.host.settings import HostSettings
from bootmatrix.util import web
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import InputError


@dataclass(frozen=True)
class Image:
    file: Path
    url: str | None
    """Where a BMC can fetch it."""


def checked_image(settings: HostSettings, version: str) -> Image:
    if not settings.bios.allow_flash:
        raise BiosError(
            f"BIOS {version} needs a flash, to which the inventory does not consent. "
            "Set allow_flash: true in this host's bootmatrix_bios"
        )
    images = settings.bios.images
    listed = next(
        (each for each in images if is_version(each.version, version) or is_version(version, each.version)),
        None,
    )
    if listed is None:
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
    """Every time, since what counts is what a BMC would get there now."""
    folder = cache_folder() / "bios" / checksum
    folder.mkdir(parents=True, exist_ok=True)
    # Flashing tools tend to go by the file's name.
    name = Path(url.partition("?")[0]).name
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, "image")
        with draft.open("wb") as output:
            if not web.download(url, output):
                raise web.RepositoryError(url, "there is no such file")
        return draft.replace(folder / (name if sha256_of(draft) == checksum else "wrong"))
