"""Downloaded packages in the cache, each in a folder that is named by its SHA-256."""

import tempfile
from pathlib import Path

from filelock import FileLock

from bootmatrix.axes.microcode.repositories.interface import without_epoch
from bootmatrix.axes.microcode.repositories.places import deb_places, rpm_places
from bootmatrix.axes.microcode.repositories.search import Search
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError


def stored_package(package: str, version: str, *, is_deb: bool) -> Path:
    version = without_epoch(version)
    name = f"{package}_{version}.deb" if is_deb else f"{package}-{version}.rpm"
    try:
        store = cache_folder() / "microcode" / "packages"
        if kept := _intact(store, name):
            return kept
        store.mkdir(parents=True, exist_ok=True)
        # Every host's process asks at the same moment, and one download is enough.
        with FileLock(store / f"{name}.lock"):
            places = deb_places(version) if is_deb else rpm_places(package, version)
            return _intact(store, name) or _add(store, name, Search(package, version, places))
    except OSError as error:
        raise BootmatrixError(
            f"{package} {version} cannot be kept in the cache ({error}). "
            "Make room there, or name another folder in BOOTMATRIX_CACHE."
        ) from error


def _intact(store: Path, name: str) -> Path | None:
    return next(
        (file for file in sorted(store.glob(f"*/{name}")) if sha256_of(file) == file.parent.name), None
    )


def _add(store: Path, name: str, search: Search) -> Path:
    with tempfile.TemporaryDirectory(dir=store) as scratch:
        draft = Path(scratch, "download")
        search.download_to(draft)
        folder = store / sha256_of(draft)
        folder.mkdir(exist_ok=True)
        return draft.replace(folder / name)
