"""The user's cache: what is slow to build or fetch, and safe to delete."""

import os
from pathlib import Path


def cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("BOOTMATRIX_CACHE") or home / "bootmatrix").absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder
