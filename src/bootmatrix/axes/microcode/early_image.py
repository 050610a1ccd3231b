"""The small archive from which Linux loads microcode, when it comes before the initramfs."""

import stat
from collections.abc import Sequence

from bootmatrix.axes.microcode import amd
from bootmatrix.axes.microcode.updates import Update
from bootmatrix.util.archives import cpio

_FOLDERS = ("kernel", "kernel/x86", "kernel/x86/microcode")
_ALIGNMENT = 16
_BLOCK = 512


def early_image(updates: Sequence[Update]) -> bytes:
    """The same updates give the same bytes, in whatever order they come."""
    ordered = sorted(set(updates))
    if len({update.vendor for update in ordered}) != 1:
        raise ValueError("an early image takes one or more updates, all of one vendor")
    vendor = ordered[0].vendor
    is_amd = vendor == "AuthenticAMD"
    data = amd.container(ordered) if is_amd else b"".join(update.data for update in ordered)
    image = b"".join(cpio.entry(name, stat.S_IFDIR | 0o755, inode) for inode, name in enumerate(_FOLDERS, 1))
    name = f"{_FOLDERS[-1]}/{vendor}.bin"
    # Intel CPUs read the update where it lies, and only from a 16-byte boundary. cpio aligns to 4.
    name_size = len(name) + 1
    name_size += -(len(image) + cpio.HEADER_SIZE + name_size) % _ALIGNMENT
    image += cpio.entry(name, stat.S_IFREG | 0o644, len(_FOLDERS) + 1, data, name_size=name_size)
    image += cpio.entry(cpio.TRAILER, 0, 0)
    return image + bytes(-len(image) % _BLOCK)
