"""Adding a slice to a sweep's folder, in which other controllers may be starting theirs.

No lock is taken, since a network file system may offer none. A slice writes its file and then reads the
others', so of two that clash, at least one sees the other and withdraws.
"""

from collections.abc import Collection

from bootmatrix.results import MANIFEST
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.records import Manifest
from bootmatrix.results.slices import require_one_sweep
from bootmatrix.util.errors import InputError
from bootmatrix.util.record_files import write_record


def require_room_for(folder: SweepFolder, hosts: Collection[str]) -> None:
    """Refuses early a host that another slice has. `join` gives the final answer."""
    if not (folder.path / MANIFEST).exists():
        return
    for manifest in (each.manifest for each in folder.read_slices()):
        taken = [host for host in hosts if host in manifest.plan.hosts]
        if taken or not manifest.slice:
            holds = f", and already records {', '.join(taken)}" * bool(taken)
            raise InputError(f"the sweep {folder.path} exists{holds}. Resume it, or give another id.")


def join(folder: SweepFolder, manifest: Manifest) -> None:
    file = folder.slice_file(manifest.slice)
    write_record(file, manifest)
    try:
        require_one_sweep(folder.read_slices())
        folder.write_manifest(manifest)
    except (InputError, OSError):
        file.unlink()
        raise
